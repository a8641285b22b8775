# shellcheck shell=bash
# Sourced by the other scripts. It moves to the top of the project.
set -euo pipefail
CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")/.."

target=${CARGO_TARGET_DIR:-target}
[[ $target == /* ]] || target=$PWD/$target

fail() {
  echo "$*" >&2
  exit 1
}

has() {
  command -v "$1" >/dev/null
}

# This machine as Terraform names it, such as linux_amd64.
platform() {
  local machine
  case $(uname -m) in
    arm64 | aarch64) machine=arm64 ;;
    x86_64) machine=amd64 ;;
    *) machine=$(uname -m) ;;
  esac
  echo "$(uname -s | tr '[:upper:]' '[:lower:]')_$machine"
}

sha256() {
  if has sha256sum; then sha256sum "$@"; else shasum -a 256 "$@"; fi
}

# Runs a command with a home of its own. Even `terraform --version` writes there.
away_from_home() {
  local home=$target/tools/home
  mkdir -p "$home"
  HOME=$home XDG_CACHE_HOME=$home XDG_CONFIG_HOME=$home XDG_DATA_HOME=$home CHECKPOINT_DISABLE=1 "$@"
}

# conda_create PREFIX PACKAGE...: installs from conda-forge, through the user's mirror or proxy if one is set.
conda_create() {
  local prefix=$1 root=$target/tools/conda client
  shift
  client=$(command -v micromamba || command -v conda) || return 1
  [[ -n ${CONDARC:-} || ! -f ${HOME:-}/.condarc ]] || local -x CONDARC=$HOME/.condarc
  rm -rf "$prefix"
  MAMBA_ROOT_PREFIX=$root CONDA_PKGS_DIRS=$root/pkgs away_from_home \
    "$client" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
}
