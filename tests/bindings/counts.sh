# shellcheck shell=bash
# What the tests of the bindings share. The build folder is the first argument.
here=$(realpath "$(dirname "$0")")
build=$(realpath "$1")
export PATH=$build/bin:$PATH
# shellcheck source=../tools/expect.sh
source "$here/../tools/expect.sh"

# count_send COMPILER SOURCE [FLAGS]: sets `instructions` to those of one send, its call included.
count_send() {
  expect 0 '' "$1" -O2 -fno-inline -Wl,-z,now "${@:3}" "$here/$2" -o sends
  rm -f counts*
  expect 0 '' mpiexec -n 1 valgrind --quiet --tool=callgrind --toggle-collect=counted --dump-after=counted \
    --callgrind-out-file=counts ./sends : -n 1 ./sends
  # A call that has had to wake the receiver takes more.
  instructions=$(awk '/^summary:/ {print int(($2 + 25) / 50)}' counts.* | sort -n | head -n 1)
  ((instructions > 100)) || fail "the sends were not counted"
}
