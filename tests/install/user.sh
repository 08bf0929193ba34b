# shellcheck shell=bash
# What the tests of installation share: a user's project in the scratch folder, and ways to build and run it.
tree=$(realpath "$(dirname "$0")/../..")
# shellcheck source=../tools/expect.sh
source "$tree/tests/tools/expect.sh"
unset LD_LIBRARY_PATH
cp -r "$tree/tests/install/project" "$tree/tests/install/mixed" "$tree/docs/examples/transpose.c" .
mv transpose.c project
cp "$tree/docs/examples/halo.f90" mixed
transposed='3 ranks transposed the matrix with 0 wrong elements'

# expect_ours PREFIX PROGRAM: it loads that prefix's library and no other MPI, and works.
expect_ours() {
  local loaded
  loaded=$(ldd "$2" | sed -n 's/^\tlibmpi.* => \(.*\) (0x.*/\1/p')
  [[ $loaded -ef $1/lib/libmpi_abi.so.1 ]] || fail "$2 loads $loaded"
  expect 0 "$transposed" "$1/bin/mpiexec" -n 3 "$2"
}

# expect_ours_in_fortran PREFIX PROGRAM: likewise for the project that mixes C and Fortran.
expect_ours_in_fortran() {
  local loaded
  while read -r loaded; do
    [[ ${loaded%/*} -ef $1/lib ]] || fail "$2 loads $loaded"
  done < <(ldd "$2" | sed -n 's/^\tlibmpi.* => \(.*\) (0x.*/\1/p')
  expect 0 '3 ranks exchanged their halos with 0 wrong elements' "$1/bin/mpiexec" -n 3 "$2"
}

# build_fortran_in_every_way PREFIX
build_fortran_in_every_way() {
  local prefix=$1 work flags
  work=$(mktemp -d -p .)

  expect 0 '*' env PATH="$prefix/bin:$PATH" cmake -G Ninja -S mixed -B "$work/cmake"
  expect 0 '*' env PKG_CONFIG_PATH="$prefix/lib/pkgconfig" meson setup "$work/meson" mixed
  for name in cmake meson; do
    expect 0 '*' ninja -C "$work/$name"
    expect_ours_in_fortran "$prefix" "$work/$name/halo"
  done

  flags=$(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs mpi-fort)
  expect 0 '' sh -c "gfortran mixed/halo.f90 -o $work/pkg-config $flags"
  expect_ours_in_fortran "$prefix" "$work/pkg-config"

  cp -r mixed "$work/autoconf"
  expect 0 '*' env -C "$work/autoconf" PATH="$prefix/bin:$PATH" sh -c 'autoconf && ./configure && make'
  expect_ours_in_fortran "$prefix" "$work/autoconf/halo"
}

# build_in_every_way PREFIX: each build system is told only what the manual says.
build_in_every_way() {
  local prefix=$1 work name flags
  work=$(mktemp -d -p .)

  expect 0 '*' cmake -G Ninja -S project -B "$work/cmake" -DMPI_HOME="$prefix"
  expect 0 '*' cmake --build "$work/cmake"
  expect 0 "*$transposed*" ctest --test-dir "$work/cmake" --verbose
  expect_ours "$prefix" "$work/cmake/transpose"

  for name in verbatim mpi mpi-c mpi-cxx; do
    flags=$(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs $name)
    expect 0 '' sh -c "cc project/transpose.c -o $work/$name $flags"
    expect_ours "$prefix" "$work/$name"
  done

  expect 0 '*' env PKG_CONFIG_PATH="$prefix/lib/pkgconfig" meson setup "$work/meson" project
  expect 0 '*' env PATH="$prefix/bin:$PATH" meson setup -Dmethod=config-tool "$work/meson-mpicc" project
  for name in meson meson-mpicc; do
    expect 0 '*' ninja -C "$work/$name"
    expect_ours "$prefix" "$work/$name/transpose"
  done

  cp -r project "$work/autoconf"
  expect 0 '*' env -C "$work/autoconf" PATH="$prefix/bin:$PATH" sh -c 'autoconf && ./configure CC=mpicc && make'
  expect_ours "$prefix" "$work/autoconf/transpose"

  expect 0 '' cc project/transpose.c -o "$work/by-hand" -I"$prefix/include" -L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -lmpi
  expect_ours "$prefix" "$work/by-hand"
}
