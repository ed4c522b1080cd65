# Ways to install what is missing, for the scripts beside this one.

tools="${XDG_CACHE_HOME:-$HOME/.cache}/noctua-ci"
apt_flags=()

# from_debian PACKAGE...
from_debian() {
  (($#)) || return 0
  if ! command -v apt-get >/dev/null || ((EUID != 0)); then
    echo "Install $* (on Debian: sudo apt-get install $*), and run this again." >&2
    exit 1
  fi
  apt-get update
  DEBIAN_FRONTEND=noninteractive apt-get install -y "${apt_flags[@]}" "$@"
}

# from_conda_forge FOLDER NAME=VERSION... makes an environment, unless it has those versions.
from_conda_forge() {
  local prefix="$tools/$1" package lacking=
  shift
  for package; do
    compgen -G "$prefix/conda-meta/${package/=/-}[-.]*json" >/dev/null || lacking=$package
  done
  [[ $lacking ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "$lacking comes from conda-forge. Put micromamba on the PATH, and run this again." >&2
    exit 1
  fi
  rm -rf "$prefix"
  micromamba create --yes --quiet --no-pyc --prefix "$prefix" --override-channels --channel conda-forge "$@"
}
