# shellcheck shell=bash
# Sourced by a script that runs an example on the sandbox, apart from the user's own settings.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# start_session EXAMPLE [SANDBOX OPTION...]: builds and installs the provider, starts the sandbox, and moves to a copy
# of the example. The sandbox and the copy go when the script ends, however it ends. STEADY_PROVIDER, the full path of
# a binary, saves the build.
start_session() {
  local example=$1 provider=${STEADY_PROVIDER:-$target/debug/terraform-provider-steady}
  shift
  [[ -n ${STEADY_PROVIDER:-} ]] || cargo build --locked
  unset "${!OS_@}" "${!TF_@}"
  cli=$(working terraform || working tofu || scripts/tool terraform)

  session=$(mktemp -d "$target/session.XXXXXX")
  trap end_session EXIT
  trap 'exit 129' HUP
  trap 'exit 130' INT
  trap 'exit 143' TERM
  cp "$example"/*.tf "$session"
  cd "$session" || exit

  export TF_CLI_CONFIG_FILE=$session/terraformrc TF_IN_AUTOMATION=1 TF_INPUT=0 NO_PROXY=127.0.0.1
  export OS_CLIENT_CONFIG_FILE=$session/clouds.yaml OS_CLIENT_SECURE_FILE=/dev/null
  "$provider" install --dir mirror >/dev/null
  printf 'provider_installation {\n  filesystem_mirror {\n    path = "mirror"\n  }\n}\n' >terraformrc

  "$provider" sandbox --clouds-yaml clouds.yaml "$@" >/dev/null &
  sandbox=$!
  until [[ -f clouds.yaml ]]; do
    kill -0 "$sandbox" 2>/dev/null || fail "The sandbox did not start."
    sleep 0.1
  done
}

# A version manager's shim can be on PATH and yet not run in another home.
working() {
  away_from_home "$1" --version &>/dev/null && command -v "$1"
}

end_session() {
  if [[ -n ${sandbox:-} ]]; then
    kill "$sandbox" 2>/dev/null || true
    wait "$sandbox" 2>/dev/null || true
  fi
  rm -rf "$session"
}

# Shows a command of terraform or tofu, and runs it.
run() {
  printf '\n$ %s %s\n' "${cli##*/}" "$*"
  away_from_home "$cli" "$@"
}
