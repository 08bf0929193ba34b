# shellcheck shell=bash
# Finds another MPI. The second argument names it: debian-mpich, debian-openmpi, conda-mpich or conda-openmpi.
# shellcheck source=counts.sh
source "$(dirname "$0")/counts.sh"
abi=${2#*-}
export PYTHONPATH=$here/../../lib/bindings PYTHONDONTWRITEBYTECODE=1
export MPICH_CC=gcc MPICH_FC=gfortran OMPI_CC=gcc OMPI_FC=gfortran
if [[ $2 == debian-* ]]; then
  their_cc=mpicc.$abi their_fc=mpif90.$abi
else
  # bench/compare keeps them there too.
  prefix=${XDG_CACHE_HOME:-$HOME/.cache}/verbatim-rivals/${abi/openmpi/ompi}
  [ -x "$prefix/bin/mpicc" ] || micromamba create -qy -p "$prefix" --override-channels -c conda-forge "$abi=5" ucx
  their_cc=$prefix/bin/mpicc their_fc=$prefix/bin/mpif90
  # Their modules are for a later gfortran than Debian's.
  MPICH_FC=${prefix%/*}/gfortran/bin/gfortran
  OMPI_FC=$MPICH_FC
  [ -x "$MPICH_FC" ] || micromamba create -qy -p "${prefix%/*}/gfortran" --override-channels -c conda-forge gfortran
fi
export their_cc their_fc

# their_header: their mpi.h, preprocessed and with its macros.
their_header() { echo '#include <mpi.h>' | "$their_cc" -DOMPI_OMIT_MPI1_COMPAT_DECLS=0 -E -dD -P -x c -; }
