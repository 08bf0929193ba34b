// What the standard ABI adds: its version, handles as integers, and a place for a Fortran binding's facts.
#include <cstring>

#include "lib/api/arguments.hpp"
#include "lib/api/info.hpp"

namespace verbatim::api {
namespace {

void get_version(int* major, int* minor) {
  at(major, "abi_major") = MPI_ABI_VERSION;
  at(minor, "abi_minor") = MPI_ABI_SUBVERSION;
}

void get_info(MPI_Info* info) {
  objects::Hints hints;
  hints.set("mpi_aint_size", std::to_string(sizeof(MPI_Aint)));
  hints.set("mpi_count_size", std::to_string(sizeof(MPI_Count)));
  hints.set("mpi_offset_size", std::to_string(sizeof(MPI_Offset)));
  give_info(std::move(hints), info);
}

void set_fortran_info(MPI_Info info) {
  if (process().fortran.info) fail(MPI_ERR_ABI, "the Fortran properties have been set, and can be set only once");
  process().fortran.info = lookup<objects::Info>(info, "info").hints;
}

void get_fortran_info(MPI_Info* info) {
  at(info, "info") = MPI_INFO_NULL;
  if (process().fortran.info) give_info(*process().fortran.info, info);
}

void check_logicals(int size, void* logical_true, void* logical_false) {
  if (size < 1 || size > 16) fail(MPI_ERR_ARG, "logical_size is ", size, ", and must be 1 to 16");
  if (!logical_true || !logical_false) fail(MPI_ERR_ARG, "logical_true or logical_false is a null pointer");
}

void set_fortran_booleans(int size, void* logical_true, void* logical_false) {
  check_logicals(size, logical_true, logical_false);
  const std::string both =
      std::string(static_cast<char*>(logical_true), size).append(static_cast<char*>(logical_false), size);
  if (!process().fortran.booleans.emplace(size, both).second)
    fail(MPI_ERR_ABI, "the Fortran booleans have been set, and can be set only once");
}

void get_fortran_booleans(int size, void* logical_true, void* logical_false, int* is_set) {
  check_logicals(size, logical_true, logical_false);
  const auto found = process().fortran.booleans.find(size);
  at(is_set, "is_set") = found != process().fortran.booleans.end();
  if (!*is_set) return;
  std::memcpy(logical_true, found->second.data(), size);
  std::memcpy(logical_false, found->second.data() + size, size);
}

}  // namespace

VERBATIM_EXPORT_ANY_TIME(Abi_get_version, 2, get_version)
VERBATIM_EXPORT_ANY_TIME(Abi_get_info, 1, get_info)
VERBATIM_EXPORT_ANY_TIME(Abi_set_fortran_info, 1, set_fortran_info)
VERBATIM_EXPORT_ANY_TIME(Abi_get_fortran_info, 1, get_fortran_info)
VERBATIM_EXPORT_ANY_TIME(Abi_set_fortran_booleans, 3, set_fortran_booleans)
VERBATIM_EXPORT_ANY_TIME(Abi_get_fortran_booleans, 4, get_fortran_booleans)

// A handle is a small integer already.
#define VERBATIM_EXPORT_CONVERSIONS(kind, Handle)                     \
  VERBATIM_DEFINE(int, kind##_toint)(Handle handle) {                 \
    return static_cast<int>(reinterpret_cast<std::intptr_t>(handle)); \
  }                                                                   \
  VERBATIM_DEFINE(Handle, kind##_fromint)(int number) { return reinterpret_cast<Handle>(std::intptr_t{number}); }

VERBATIM_EXPORT_CONVERSIONS(Comm, MPI_Comm)
VERBATIM_EXPORT_CONVERSIONS(Errhandler, MPI_Errhandler)
VERBATIM_EXPORT_CONVERSIONS(File, MPI_File)
VERBATIM_EXPORT_CONVERSIONS(Group, MPI_Group)
VERBATIM_EXPORT_CONVERSIONS(Info, MPI_Info)
VERBATIM_EXPORT_CONVERSIONS(Message, MPI_Message)
VERBATIM_EXPORT_CONVERSIONS(Op, MPI_Op)
VERBATIM_EXPORT_CONVERSIONS(Request, MPI_Request)
VERBATIM_EXPORT_CONVERSIONS(Session, MPI_Session)
VERBATIM_EXPORT_CONVERSIONS(Type, MPI_Datatype)
VERBATIM_EXPORT_CONVERSIONS(Win, MPI_Win)

}  // namespace verbatim::api
