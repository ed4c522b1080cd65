# The shell in which a page's examples run. The page's Nth block in a language is the file $BLOCKS/N.LANGUAGE,
# and run_LANGUAGE runs it.
set -Eeuo pipefail
trap 'echo "${BASH_SOURCE[0]:-the setting}:$LINENO failed: $BASH_COMMAND" >&2' ERR
trap stop_serving EXIT

run_sh() { source "$1"; }
run_go() { command go -C "$REPOSITORY" build -o "$1.program" "$1" && "$1.program"; }
run_python() { "$PYTHON" "$1"; }
run_r() { Rscript "$1"; }

copy_demo() { cp -Rp "$DEMO/." .; }
curl() { command curl --disable --silent --show-error --fail-with-body "$@"; }

# These would build, test and time the repository. internal/manual checks what they name.
go() { :; }
make() { :; }

# A server goes on in the background until the next one starts.
noctua() {
  if [[ $1 != serve && $1 != demo ]]; then
    command noctua "$@"
    return
  fi
  stop_serving
  [[ $* != *--tls-cert* ]] || share
  : >"$BLOCKS/log"
  "$(type -P noctua)" "$1" --listen "127.0.0.1:$PORT" "${@:2}" >>"$BLOCKS/log" 2>&1 &
  server=$!
  until grep -qE 'msg=serving|in a browser' "$BLOCKS/log"; do
    kill -0 "$server" || { cat "$BLOCKS/log" && return 1; }
    sleep 0.05
  done
}

# Only a server that stops in good order has waited for all that writes to its folder.
stop_serving() {
  local stopping=${server-}
  server=
  if [[ $stopping ]]; then
    kill "$stopping" && wait "$stopping" || { echo "the server ended with status $?" && cat "$BLOCKS/log" && exit 1; }
  fi
}

# Sets up sign-in, a token, and a certificate that the clients trust.
share() {
  echo "server: {url: 'https://localhost:$PORT'}" >>noctua.yaml
  TOKEN=$(noctua token create reader)
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=localhost -addext subjectAltName=DNS:localhost -keyout key.pem -out cert.pem
  export CURL_CA_BUNDLE=$PWD/cert.pem PGSSLROOTCERT=$PWD/cert.pem
}
