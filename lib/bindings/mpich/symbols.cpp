// What MPICH's libraries export beside the functions of the table.
#include "lib/bindings/mpich/abi.hpp"
// These need the ABI's header first.
#include "lib/bindings/common/foreign_symbols.hpp"
#include "lib/bindings/fortran/language.hpp"

namespace verbatim::bindings {
extern "C" {

#pragma GCC visibility push(default)
// A program's own common blocks take the place of these.
alignas(32) FirstBlock mpipriv1_;
alignas(32) SecondBlock mpipriv2_;
alignas(32) std::array<char, 2> mpiprivc_;
alignas(32) int mpifcmb5_, mpifcmb9_, mpifcmba_;

// mpi.h has macros of these names.
void* unweighted_variable __asm__("MPI_UNWEIGHTED") = MPI_UNWEIGHTED;
void* weights_empty_variable __asm__("MPI_WEIGHTS_EMPTY") = MPI_WEIGHTS_EMPTY;
void* all_handles_variable __asm__("MPI_T_PVAR_ALL_HANDLES") = MPI_T_PVAR_ALL_HANDLES;
void* status_ignore_variable __asm__("MPI_F_STATUS_IGNORE") = &mpipriv1_.status_ignore;
void* statuses_ignore_variable __asm__("MPI_F_STATUSES_IGNORE") = &mpipriv2_.statuses_ignore;
void* f08_status_ignore_variable __asm__("MPI_F08_STATUS_IGNORE") = &mpipriv1_.status_ignore;
void* f08_statuses_ignore_variable __asm__("MPI_F08_STATUSES_IGNORE") = &mpipriv2_.statuses_ignore;
#pragma GCC visibility pop

VERBATIM_EXPORT_AS(duplicate_in_c, "MPIR_Dup_fn")

int query_gpu_support(int kind, int* is_supported) {
  constexpr int cuda = 0;
  *is_supported = kind == cuda ? has_cuda() : 0;
  return MPI_SUCCESS;
}
VERBATIM_EXPORT_BOTH(query_gpu_support, "X_GPU_query_support")
VERBATIM_EXPORT_BOTH(has_no_such_gpu, "X_Query_hip_support")
VERBATIM_EXPORT_BOTH(has_no_such_gpu, "X_Query_ze_support")

// The module mpi
VERBATIM_COMPARISONS("__mpi_constants_MOD_", "eq", "neq")
// The linker would drop an alias of an inline function along with this file's copy of it.
#define VERBATIM_SIZEOF(type, bytes)                                                               \
  void sizeof_##type(void* x, int* size, int* ierror) { fortran_sizeof_##bytes(x, size, ierror); } \
  VERBATIM_EXPORT_AS(sizeof_##type, "__mpi_sizeofs_MOD_mpi_sizeof_" #type)                         \
  VERBATIM_EXPORT_AS(sizeof_##type, "__mpi_sizeofs_MOD_mpi_sizeof_" #type "v")
VERBATIM_SIZEOF(ch, 1)
VERBATIM_SIZEOF(ch1, 1)
VERBATIM_SIZEOF(i1, 1)
VERBATIM_SIZEOF(i2, 2)
VERBATIM_SIZEOF(i, 4)
VERBATIM_SIZEOF(i4, 4)
VERBATIM_SIZEOF(l, 4)
VERBATIM_SIZEOF(l4, 4)
VERBATIM_SIZEOF(r, 4)
VERBATIM_SIZEOF(r4, 4)
VERBATIM_SIZEOF(i8, 8)
VERBATIM_SIZEOF(d, 8)
VERBATIM_SIZEOF(r8, 8)
VERBATIM_SIZEOF(cx, 8)
VERBATIM_SIZEOF(cx8, 8)
VERBATIM_SIZEOF(cx16, 16)

VERBATIM_REFUSED(Allreduce_enqueue)
VERBATIM_REFUSED(Allreduce_enqueue_c)
VERBATIM_REFUSED(Async_get_state)
VERBATIM_REFUSED(Async_spawn)
VERBATIM_REFUSED(Async_start)
VERBATIM_REFUSED(Comm_create_errhandler_x)
VERBATIM_REFUSED(Comm_get_stream)
VERBATIM_REFUSED(Comm_test_threadcomm)
VERBATIM_REFUSED(Delete_error_class)
VERBATIM_REFUSED(Delete_error_code)
VERBATIM_REFUSED(Delete_error_string)
VERBATIM_REFUSED(File_create_errhandler_x)
VERBATIM_REFUSED(Grequest_class_allocate)
VERBATIM_REFUSED(Grequest_class_create)
VERBATIM_REFUSED(Grequest_start)
VERBATIM_REFUSED(Info_set_hex)
VERBATIM_REFUSED(Irecv_enqueue)
VERBATIM_REFUSED(Irecv_enqueue_c)
VERBATIM_REFUSED(Isend_enqueue)
VERBATIM_REFUSED(Isend_enqueue_c)
VERBATIM_REFUSED(Op_create_x)
VERBATIM_REFUSED(Recv_enqueue)
VERBATIM_REFUSED(Recv_enqueue_c)
VERBATIM_REFUSED(Request_is_complete)
VERBATIM_REFUSED(Send_enqueue)
VERBATIM_REFUSED(Send_enqueue_c)
VERBATIM_REFUSED(Session_create_errhandler_x)
VERBATIM_REFUSED(Start_progress_thread)
VERBATIM_REFUSED(Stop_progress_thread)
VERBATIM_REFUSED(Stream_comm_create)
VERBATIM_REFUSED(Stream_comm_create_multiplex)
VERBATIM_REFUSED(Stream_create)
VERBATIM_REFUSED(Stream_free)
VERBATIM_REFUSED(Stream_irecv)
VERBATIM_REFUSED(Stream_irecv_c)
VERBATIM_REFUSED(Stream_isend)
VERBATIM_REFUSED(Stream_isend_c)
VERBATIM_REFUSED(Stream_progress)
VERBATIM_REFUSED(Stream_recv)
VERBATIM_REFUSED(Stream_recv_c)
VERBATIM_REFUSED(Stream_send)
VERBATIM_REFUSED(Stream_send_c)
VERBATIM_REFUSED(Threadcomm_finish)
VERBATIM_REFUSED(Threadcomm_free)
VERBATIM_REFUSED(Threadcomm_init)
VERBATIM_REFUSED(Threadcomm_start)
VERBATIM_REFUSED(Type_iov)
VERBATIM_REFUSED(Type_iov_len)
VERBATIM_REFUSED(Wait_enqueue)
VERBATIM_REFUSED(Waitall_enqueue)
VERBATIM_REFUSED(Win_create_errhandler_x)
}
}  // namespace verbatim::bindings
