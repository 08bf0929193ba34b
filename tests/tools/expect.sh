# shellcheck shell=bash
# What the tests of the tools share: a scratch folder to work in, and assertions that end the test.
set -uo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit
# The seconds after which a command counts as hung.
patience=60

fail() {
  echo "FAILED at line ${BASH_LINENO[-2]}: $*"
  exit 1
}

# expect STATUS PATTERN COMMAND...: both are globs, and the pattern must match all that the command prints.
expect() {
  local output status
  output=$(timeout -k 5 "$patience" "${@:3}" 2>&1)
  status=$?
  # shellcheck disable=SC2053
  [[ $status == $1 && $output == $2 ]] || fail "${*:3}"$'\n'"exited with $status and printed: $output"
}
