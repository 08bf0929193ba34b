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
  expect 0 '' mpiexec -n 1 valgrind --quiet --tool=callgrind --toggle-collect=counted --callgrind-out-file=counts ./sends
  instructions=$(awk '/^summary:/ {print int(($2 + 500) / 1000)}' counts)
  ((instructions > 100)) || fail "the sends were not counted"
}
