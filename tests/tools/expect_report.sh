# shellcheck shell=bash
# For the tests of the hang report. It follows expect.sh.

# expect_report CASE PATTERN...: lets $program hang until its output holds every pattern.
expect_report() {
  VERBATIM_REPORT_HANG=' 50 MS' timeout -k 5 60 mpiexec -n 2 "${program:?}" "$1" >output 2>&1 &
  local job=$! pattern
  for pattern in "${@:2}"; do
    # shellcheck disable=SC2053
    until [[ $(<output) == *$pattern* ]]; do
      kill -0 $job 2>/dev/null || fail "$1 never printed: $pattern"$'\n'"but: $(<output)"
      sleep 0.05
    done
  done
  kill $job
  wait $job
  # shellcheck disable=SC2034
  last_report=$(<output)
  : >output
}
: >output
