package configs_test

import (
	"encoding/json"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/configs"
)

func TestASecretInTheEngineIsRefusedAndNeverShown(t *testing.T) {
	const fromEnvironment = "so it comes from the environment"
	long := "postgres://u:opensesame" + strings.Repeat("x", 80) + "@db"
	for yaml, want := range map[string]string{
		"engine: trino://u:opensesame@db":                         fromEnvironment,
		"engine: trino://u@corp.example:opensesame@db":            fromEnvironment,
		"engine: postgres://u:a/b?opensesame@db/shop":             fromEnvironment,
		"engine: postgres://u:${HOME}opensesame@db":               fromEnvironment,
		"engine: trino://db?source=a&token=opensesame":            fromEnvironment,
		"engine: postgres://db:5432/shop?password=opensesame":     fromEnvironment,
		"engine: trino://db?session.lake.token=opensesame":        fromEnvironment,
		"engine: >-\n  trino://u:opensesame@db":                   fromEnvironment,
		"x-url: &url trino://u:opensesame@db\nengine: *url":       fromEnvironment,
		"engine: mysql://u:opensesame@db":                         "not a warehouse's URL",
		"engine: trino://u:opensesame@${NOCTUA_TEST_UNSET}":       "is not set",
		"engine: trino://u:opensesame #1@db":                      "start of a comment",
		"engine:trino://u:opensesame@db\ntimezone: UTC":           "noctua.yaml:",
		"{engine:trino://u:opensesame@db}":                        "needs a space",
		"timezone: UTC\n\tengine: trino://u:opensesame@db":        "noctua.yaml:2",
		"engine: \"trino://u:opensesame@db":                       "never closed",
		"engine: \"trino://u:opensesame\\q@db\"":                  "backslash",
		"engine: trino://u:open: opensesame@db":                   "start a new key",
		"timezone: UTC\nengine trino://db?token=opensesame\na: b": "noctua.yaml:2",
		"engine " + long + ": 1":                                  "unknown key",
		"timezone: " + long:                                       "unknown time zone",
		"include: " + long:                                        "no file matches",
	} {
		_, err := configs.Parse(t.TempDir(), []byte(yaml))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "opensesame") {
			t.Errorf("%q: want %q and no secret, got %v", yaml, want, err)
		}
	}
}

func TestTheEnginesSecretIsTakenAsItIs(t *testing.T) {
	const secret = "a b@c/d?e#f&g%41+${HOME}:é"
	t.Setenv("NOCTUA_TEST_SECRET", secret)
	t.Setenv("NOCTUA_TEST_HOST", "db:8443")
	u, err := url.Parse(parse(t, "engine: trino://u:${NOCTUA_TEST_SECRET}@${NOCTUA_TEST_HOST}/hive?token=${NOCTUA_TEST_SECRET}&source=s").Engine.Value)
	if err != nil {
		t.Fatal(err)
	}
	password, _ := u.User.Password()
	same(t, "parts", show(password, u.Query().Get("token"), u.Host, u.Query().Get("source")), secret+"|"+secret+"|db:8443|s")
}

func TestTheEnginesFilesAreFoundFromTheProject(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "R&D @ 100%")
	p, err := configs.Parse(dir, []byte("engine: trino://u@db?sslrootcert=system&sslcert=/etc/me.pem&token_file=keys/token"))
	if err != nil {
		t.Fatal(err)
	}
	u, err := url.Parse(p.Engine.Value)
	if err != nil {
		t.Fatal(err)
	}
	options := u.Query()
	same(t, "paths", show(options.Get("sslrootcert"), options.Get("sslcert"), options.Get("token_file")), "system|/etc/me.pem|"+dir+"/keys/token")
}

func TestAStoredSnapshotHoldsNoSecret(t *testing.T) {
	t.Setenv("NOCTUA_TEST_SECRET", "opensesame")
	p := parse(t, "# engine: trino://u:opensesame@db\nengine: trino://u:${NOCTUA_TEST_SECRET}@db # was trino://db?token=opensesame\ntimezone: Asia/Tokyo")
	stored, err := json.Marshal(p.Snapshot)
	var snapshot configs.Snapshot
	if err != nil || json.Unmarshal(stored, &snapshot) != nil {
		t.Fatal(err)
	}
	if yaml := string(snapshot.Files[configs.FileName]); strings.Contains(yaml, "opensesame") {
		t.Errorf("stored %q", yaml)
	}
	restored, err := configs.Restore(p.Dir, snapshot)
	if err != nil {
		t.Fatal(err)
	}
	same(t, "restored", show(restored.Engine.Value, restored.Timezone), "trino://u:opensesame@db|Asia/Tokyo")
}
