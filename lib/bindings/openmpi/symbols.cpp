// What Open MPI's libraries export beside the functions of the table.
#define VERBATIM_OBJECT(name, size, number)                               \
  extern "C" {                                                            \
  [[gnu::visibility("default")]] PredefinedObject<size> name{number, {}}; \
  }
#include "lib/bindings/openmpi/abi.hpp"
// This needs the ABI's header first.
#include "lib/bindings/common/foreign_symbols.hpp"

namespace verbatim::bindings {

// Other names for types that are there, and types that the library lacks and so refuses.
VERBATIM_OBJECT(ompi_mpi_c_complex, 512, 0x212)
VERBATIM_OBJECT(ompi_mpi_ldblcplex, 512, 0x224)
VERBATIM_OBJECT(ompi_mpi_integer16, 512, 0x2e1)
VERBATIM_OBJECT(ompi_mpi_real2, 512, 0x2ca)
VERBATIM_OBJECT(ompi_mpi_complex4, 512, 0x2d3)
VERBATIM_OBJECT(ompi_mpi_short_float, 512, 0x2fe)
VERBATIM_OBJECT(ompi_mpi_2cplex, 512, 0)
VERBATIM_OBJECT(ompi_mpi_2dblcplex, 512, 0)
VERBATIM_OBJECT(ompi_mpi_c_short_float_complex, 512, 0)
VERBATIM_OBJECT(ompi_mpi_cxx_sfltcplex, 512, 0)
VERBATIM_OBJECT(ompi_mpi_errors_throw_exceptions, 1024, 0)

extern "C" {

#pragma GCC visibility push(default)
// A program's own common blocks take the place of these.
alignas(32) int mpi_fortran_bottom_, mpi_fortran_in_place_, mpi_fortran_unweighted_, mpi_fortran_weights_empty_;
alignas(32) int mpi_fortran_errcodes_ignore_;
alignas(32) char mpi_fortran_argv_null_, mpi_fortran_argvs_null_;
alignas(32) StatusFields mpi_fortran_status_ignore_, mpi_fortran_statuses_ignore_;

// mpi.h has macros of these names.
void* status_ignore_variable __asm__("MPI_F_STATUS_IGNORE") = &mpi_fortran_status_ignore_;
void* statuses_ignore_variable __asm__("MPI_F_STATUSES_IGNORE") = &mpi_fortran_statuses_ignore_;
void* f08_status_ignore_variable __asm__("MPI_F08_STATUS_IGNORE") = &mpi_fortran_status_ignore_;
void* f08_statuses_ignore_variable __asm__("MPI_F08_STATUSES_IGNORE") = &mpi_fortran_statuses_ignore_;
#pragma GCC visibility pop

int copy_nothing(void* /*owner*/, int /*keyval*/, void* /*state*/, void* /*value*/, void* /*copy*/, int* keeps) {
  *keeps = 0;
  return MPI_SUCCESS;
}
int delete_nothing(void* /*owner*/, int /*keyval*/, void* /*value*/, void* /*state*/) { return MPI_SUCCESS; }

#define VERBATIM_ATTRIBUTE_CALLBACKS(kind)                            \
  VERBATIM_EXPORT_AS(duplicate_in_c, "OMPI_C_MPI_" kind "DUP_FN")     \
  VERBATIM_EXPORT_AS(copy_nothing, "OMPI_C_MPI_" kind "NULL_COPY_FN") \
  VERBATIM_EXPORT_AS(delete_nothing, "OMPI_C_MPI_" kind "NULL_DELETE_FN")
VERBATIM_ATTRIBUTE_CALLBACKS("COMM_")
VERBATIM_ATTRIBUTE_CALLBACKS("TYPE_")
VERBATIM_ATTRIBUTE_CALLBACKS("WIN_")
VERBATIM_ATTRIBUTE_CALLBACKS("")

VERBATIM_EXPORT_BOTH(has_no_such_gpu, "X_Query_rocm_support")
VERBATIM_COMPARISONS("__mpi_types_MOD_ompi_", "_op_eq", "_op_ne")

VERBATIM_REFUSED(Comm_ack_failed)
VERBATIM_REFUSED(Comm_iagree)
VERBATIM_REFUSED(Comm_is_revoked)

/// Open MPI 4's header makes every C++ program import these parts of the removed C++ bindings, though few call them.
void refuse_cxx_bindings() { api::verbatim_refuse("the C++ interface that MPI 3 removed", MPI_COMM_NULL); }
void construct_nothing() {}
VERBATIM_EXPORT_AS(construct_nothing, "_ZN3MPI4CommC2Ev")
VERBATIM_EXPORT_AS(refuse_cxx_bindings, "_ZN3MPI3Win4FreeEv")
VERBATIM_EXPORT_AS(refuse_cxx_bindings, "_ZN3MPI8Datatype4FreeEv")
VERBATIM_EXPORT_AS(refuse_cxx_bindings, "ompi_mpi_cxx_op_intercept")
VERBATIM_EXPORT_AS(refuse_cxx_bindings, "ompi_op_set_cxx_callback")
}

}  // namespace verbatim::bindings
