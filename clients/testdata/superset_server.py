"""Runs a throwaway Superset on loopback, in the folder given, and prints its address.

Every request is the administrator's. It stops when its input ends.
"""

import os
import secrets
import sys
import threading
from pathlib import Path

home = Path(sys.argv[1])
settings = {
    "SECRET_KEY": secrets.token_hex(32),
    "WTF_CSRF_ENABLED": False,
    "RATELIMIT_ENABLED": False,
    "LOG_LEVEL": "WARNING",
    # The telemetry is an image from another host, which this policy keeps browsers from loading.
    "TALISMAN_CONFIG": {
        "content_security_policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:",
        "force_https": False,
        "session_cookie_secure": False,
    },
}
config = home / "superset_config.py"
config.write_text("".join(f"{name} = {value!r}\n" for name, value in settings.items()))
os.environ.update(SUPERSET_HOME=str(home), SUPERSET_CONFIG_PATH=str(config), SCARF_ANALYTICS="false")


def serve() -> None:
    # Superset reads its environment as it is imported.
    from flask_login import login_user
    from superset.app import create_app
    from superset.extensions import appbuilder, db
    from werkzeug.serving import make_server

    app = create_app()
    with app.app_context():
        db.create_all()
        appbuilder.add_permissions(update_perms=True)
        users = appbuilder.sm
        users.sync_role_definitions()
        users.add_user("admin", "Test", "Admin", "admin@example.com", users.find_role("Admin"), secrets.token_hex(16))

    def sign_in() -> None:
        login_user(users.find_user("admin"))

    app.before_request_funcs[None].insert(0, sign_in)
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(f"http://127.0.0.1:{server.port}", flush=True)
    sys.stdin.read()


serve()
