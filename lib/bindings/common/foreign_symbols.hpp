// What both other ABIs export beside the functions of the table. The ABI's header comes before this one.
#pragma once

#include "lib/bindings/c/language.hpp"

#define VERBATIM_EXPORT_BOTH(function, name) \
  VERBATIM_EXPORT_AS(function, "MPI" name)   \
  VERBATIM_EXPORT_AS(function, "PMPI" name)

/// An extension of that library's, which returns an error code.
#define VERBATIM_REFUSED(name)                                                                   \
  int refused_##name() { return Code::out(api::verbatim_refuse("MPIX_" #name, MPI_COMM_NULL)); } \
  VERBATIM_EXPORT_BOTH(refused_##name, "X_" #name)

#define VERBATIM_CONVERSIONS(kind, Handle)                                                                           \
  int kind##_to_fortran(CHandle<Handle>::Outer handle) {                                                             \
    return IntegerHandle<Handle>::out(CHandle<Handle>::in(handle));                                                  \
  }                                                                                                                  \
  CHandle<Handle>::Outer kind##_to_c(int handle) { return CHandle<Handle>::out(IntegerHandle<Handle>::in(handle)); } \
  VERBATIM_EXPORT_BOTH(kind##_to_fortran, "_" #kind "_c2f")                                                          \
  VERBATIM_EXPORT_BOTH(kind##_to_fortran, "_" #kind "_toint")                                                        \
  VERBATIM_EXPORT_BOTH(kind##_to_c, "_" #kind "_f2c")                                                                \
  VERBATIM_EXPORT_BOTH(kind##_to_c, "_" #kind "_fromint")

/// The module mpi compares handles of derived types by these.
// clang-format off
#define VERBATIM_COMPARISONS(prefix, same, other) \
  VERBATIM_COMPARISON(prefix "comm", same, other) \
  VERBATIM_COMPARISON(prefix "datatype", same, other) \
  VERBATIM_COMPARISON(prefix "errhandler", same, other) \
  VERBATIM_COMPARISON(prefix "file", same, other) \
  VERBATIM_COMPARISON(prefix "group", same, other) \
  VERBATIM_COMPARISON(prefix "info", same, other) \
  VERBATIM_COMPARISON(prefix "message", same, other) \
  VERBATIM_COMPARISON(prefix "op", same, other) \
  VERBATIM_COMPARISON(prefix "request", same, other) \
  VERBATIM_COMPARISON(prefix "session", same, other) \
  VERBATIM_COMPARISON(prefix "win", same, other)
// clang-format on
#define VERBATIM_COMPARISON(name, same, other) \
  VERBATIM_EXPORT_AS(are_same_handles, name same) VERBATIM_EXPORT_AS(are_other_handles, name other)

// NOLINTBEGIN(misc-definitions-in-headers): each ABI's library includes this once.
namespace verbatim::bindings {
extern "C" {

VERBATIM_CONVERSIONS(Comm, MPI_Comm)
VERBATIM_CONVERSIONS(Errhandler, MPI_Errhandler)
VERBATIM_CONVERSIONS(File, MPI_File)
VERBATIM_CONVERSIONS(Group, MPI_Group)
VERBATIM_CONVERSIONS(Info, MPI_Info)
VERBATIM_CONVERSIONS(Message, MPI_Message)
VERBATIM_CONVERSIONS(Op, MPI_Op)
VERBATIM_CONVERSIONS(Request, MPI_Request)
VERBATIM_CONVERSIONS(Session, MPI_Session)
VERBATIM_CONVERSIONS(Type, MPI_Datatype)
VERBATIM_CONVERSIONS(Win, MPI_Win)

/// A status has the same bytes in all its forms.
int copy_status(const StatusFields* from, StatusFields* to) {
  *to = *from;
  return MPI_SUCCESS;
}
VERBATIM_EXPORT_BOTH(copy_status, "_Status_c2f")
VERBATIM_EXPORT_BOTH(copy_status, "_Status_f2c")
VERBATIM_EXPORT_BOTH(copy_status, "_Status_c2f08")
VERBATIM_EXPORT_BOTH(copy_status, "_Status_f082c")
VERBATIM_EXPORT_BOTH(copy_status, "_Status_f2f08")
VERBATIM_EXPORT_BOTH(copy_status, "_Status_f082f")

void copy_status_for_fortran(const StatusFields* from, StatusFields* to, int* ierror) {
  *ierror = copy_status(from, to);
}
VERBATIM_EXPORT_AS(copy_status_for_fortran, "mpi_status_f2f08_")
VERBATIM_EXPORT_AS(copy_status_for_fortran, "mpi_status_f082f_")

int are_same_handles(const int* one, const int* other) { return *one == *other; }
int are_other_handles(const int* one, const int* other) { return *one != *other; }

/// The callback that keeps an attribute as it is.
int duplicate_in_c(std::intptr_t /*owner*/, int /*keyval*/, void* /*state*/, void* value, void** copy, int* keeps) {
  *copy = value;
  *keeps = 1;
  return MPI_SUCCESS;
}

[[gnu::visibility("default")]] int verbatim_Query_cuda_support();
int has_cuda() { return verbatim_Query_cuda_support(); }
int has_no_such_gpu() { return 0; }
VERBATIM_EXPORT_BOTH(has_cuda, "X_Query_cuda_support")

// Surviving the loss of a rank
VERBATIM_REFUSED(Comm_agree)
VERBATIM_REFUSED(Comm_failure_ack)
VERBATIM_REFUSED(Comm_failure_get_acked)
VERBATIM_REFUSED(Comm_get_failed)
VERBATIM_REFUSED(Comm_revoke)
VERBATIM_REFUSED(Comm_shrink)
}
}  // namespace verbatim::bindings
// NOLINTEND(misc-definitions-in-headers)
