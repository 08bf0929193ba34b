// The callbacks that MPI provides to Fortran, and MPI_F_SYNC_REG. They are the same in every ABI.
#include "lib/bindings/common/codec.hpp"

namespace verbatim::bindings {
namespace {

template <class Integer>
void duplicate(const Integer* value, Integer* copy, int* keeps, int* ierror) {
  *copy = *value;
  *keeps = 1;
  *ierror = MPI_SUCCESS;
}

}  // namespace

extern "C" {

void fortran_dup(int* /*owner*/, int* /*keyval*/, void* /*state*/, MPI_Aint* value, MPI_Aint* copy, int* keeps,
                 int* ierror) {
  duplicate(value, copy, keeps, ierror);
}
void fortran_narrow_dup(int* /*owner*/, int* /*keyval*/, void* /*state*/, int* value, int* copy, int* keeps,
                        int* ierror) {
  duplicate(value, copy, keeps, ierror);
}
void fortran_null_copy(int* /*owner*/, int* /*keyval*/, void* /*state*/, void* /*value*/, void* /*copy*/, int* keeps,
                       int* ierror) {
  *keeps = 0;
  *ierror = MPI_SUCCESS;
}
void fortran_null_delete(int* /*owner*/, int* /*keyval*/, void* /*value*/, void* /*state*/, int* ierror) {
  *ierror = MPI_SUCCESS;
}
/// Only its address counts.
void fortran_no_conversion() {}
/// A call that the compiler cannot see into is all that it takes.
void fortran_sync_reg(void* /*buffer*/) {}

#define VERBATIM_ATTRIBUTE_CALLBACKS(prefix, dup)               \
  VERBATIM_EXPORT_AS(dup, prefix "dup_fn_")                     \
  VERBATIM_EXPORT_AS(fortran_null_copy, prefix "null_copy_fn_") \
  VERBATIM_EXPORT_AS(fortran_null_delete, prefix "null_delete_fn_")
VERBATIM_ATTRIBUTE_CALLBACKS("mpi_comm_", fortran_dup)
VERBATIM_ATTRIBUTE_CALLBACKS("mpi_type_", fortran_dup)
VERBATIM_ATTRIBUTE_CALLBACKS("mpi_win_", fortran_dup)
VERBATIM_ATTRIBUTE_CALLBACKS("mpi_", fortran_narrow_dup)
VERBATIM_EXPORT_AS(fortran_no_conversion, "mpi_conversion_fn_null_")
VERBATIM_EXPORT_AS(fortran_no_conversion, "mpi_conversion_fn_null_c_")
VERBATIM_EXPORT_AS(fortran_sync_reg, "mpi_f_sync_reg_")
VERBATIM_EXPORT_AS(fortran_sync_reg, "pmpi_f_sync_reg_")
VERBATIM_EXPORT_AS(fortran_sync_reg, "MPI_F_sync_reg_f08ts")
VERBATIM_EXPORT_AS(fortran_sync_reg, "PMPI_F_sync_reg_f08ts")
}

}  // namespace verbatim::bindings
