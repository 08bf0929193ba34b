# shellcheck shell=bash
# What the tests of verbatim-switch share. They define `start_switch ARGUMENT...`, which sets `switch` to its process,
# and the array `launch`, a command that runs a job of aggregated_sums.
# shellcheck source=../tools/expect.sh
source "$(dirname "${BASH_SOURCE[0]}")/../tools/expect.sh"
patience=120
switch=
launch=()
# For tests that count on a share. The default scheduler goes by measured times, and may rightly leave a job none.
assured=(--scheduler equal)
trap 'kill $(jobs -p) 2>/dev/null; rm -rf "$scratch"' EXIT

wait_until() {
  local deadline=$((SECONDS + patience))
  until "$@"; do
    ((SECONDS < deadline)) || fail "this never came true: $*"$'\n'"$(tail -n 5 ./*.log)"
    sleep 0.05
  done
}
status_is() { [[ $(verbatim-switch status --json 2>&1 | jq "$1" 2>&1) == true ]]; }
has_rounds() { (($(grep -c '^round$' "$1") >= $2)); }
more_rounds() { wait_until has_rounds "$1" $(($(grep -c '^round$' "$1") + 2)); }
stop_switch() {
  kill -KILL "$switch"
  wait "$switch" 2>/dev/null
}

# One job runs throughout, while another comes and goes, and the aggregator is killed and comes back.
survive_changes() {
  local first
  set -- "$@" "${assured[@]}"
  stop_switch
  start_switch "$@"
  : >first.log
  VERBATIM_STATS=1 "${launch[@]}" "$PWD/stop" >first.log 2>&1 &
  first=$!
  wait_until has_rounds first.log 1
  VERBATIM_STATS=1 expect 0 '*rank=0 aggregated=[1-9]*' "${launch[@]}" 2
  more_rounds first.log
  ! grep -q 'ordinary algorithm' first.log || fail "a change of its share stopped a job from aggregating: $(<first.log)"

  stop_switch
  wait_until grep -q 'does not answer' first.log
  more_rounds first.log
  start_switch "$@"
  wait_until status_is 'any(.jobs[]; .bytes_per_second > 0)'
  more_rounds first.log
  touch stop
  wait "$first" || fail "the job failed: $(<first.log)"
  rm stop
  (($(grep -c 'ordinary algorithm' first.log) == 1)) || fail "the job did not say so once: $(<first.log)"
  grep -q 'rank=0 aggregated=[1-9]' first.log || fail "nothing was aggregated: $(<first.log)"
}
