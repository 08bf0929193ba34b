// What the libraries of lib/bindings need beyond MPI. They are built with this one, so it is no stable interface.
// Each also calls every MPI function by a third name, `verbatim_Send` for example, which no other library has.
//
// Those that return an error code take the name of the MPI function on whose behalf they act.
#pragma once

#include <array>
#include <climits>
#include <cstddef>
#include <cstdint>

#include "lib/objects/callbacks.hpp"
#include "lib/objects/object.hpp"

namespace verbatim::api {

/// A Fortran array section that is not contiguous: runs of bytes, repeated along dimensions, the fastest first.
struct Section {
  struct Dimension {
    std::int64_t count = 0;
    std::int64_t stride = 0;
  };
  static constexpr int most_dimensions = 15;

  std::int64_t size() const {
    std::int64_t bytes = run;
    for (int index = 0; index < rank; ++index) bytes *= dimensions[index].count;
    return bytes;
  }

  std::int64_t run = 0;
  int rank = 0;
  std::array<Dimension, most_dimensions> dimensions;
};

/// Among the arguments of a distribution, it means a block size of `MPI_DISTRIBUTE_DFLT_DARG`.
inline constexpr int literal_default_darg = INT_MIN + MPI_DISTRIBUTE_DFLT_DARG;

/// The ranks for which a collective has blocks.
enum class Peers { all, sources, destinations };

/// Whether it is Fortran's `MPI_BOTTOM`, `MPI_IN_PLACE` or `MPI_BUFFER_AUTOMATIC`.
inline bool is_special_in_fortran(const void* buffer) {
  return reinterpret_cast<std::uintptr_t>(buffer) - reinterpret_cast<std::uintptr_t>(&verbatim_sentinels_) <=
         offsetof(struct verbatim_sentinels, buffer_automatic);
}

#pragma GCC visibility push(default)
extern "C" {

// Fortran's entry points for the commonest calls. A call within a call would add a seventh to a short send.
void verbatim_fortran_Send(const void* buf, const int* count, const int* datatype, const int* dest, const int* tag,
                           const int* comm, int* ierror);
void verbatim_fortran_Isend(const void* buf, const int* count, const int* datatype, const int* dest, const int* tag,
                            const int* comm, int* request, int* ierror);

int verbatim_create_op(const char* function, objects::UserFunction combine, int commute, MPI_Op* op);
int verbatim_create_errhandler(const char* function, objects::Kind owner, objects::ErrorFunction handle,
                               MPI_Errhandler* errhandler);
int verbatim_create_keyval(const char* function, objects::Kind owner, objects::CopyFunction copy,
                           objects::DeleteFunction destroy, int* keyval);
int verbatim_set_attribute(const char* function, objects::Kind kind, int owner, int keyval,
                           objects::AttributeValue value);
int verbatim_get_attribute(const char* function, objects::Kind kind, int owner, int keyval,
                           objects::AttributeValue* value, int* flag);

/// Runs the error handler of the communicator, window or file with that handle.
int verbatim_raise(const char* function, int owner, int error_class, const char* message);
/// As an unsupported function does.
int verbatim_refuse(const char* function, MPI_Comm comm);
/// The class of a code that carries a message. Any other stays as it is.
int verbatim_bare_code(int code);
/// 0 if the call that takes them will fail.
int verbatim_count_peers(MPI_Comm comm, Peers peers);

/// A type whose one element lies where `count` of `datatype` would, were the section's bytes consecutive. If it
/// `tiles`, so do any number. The caller frees it. The answer is `MPI_DATATYPE_NULL` if there is no such type, and
/// `datatype` itself if that and `count` describe no data or are wrong.
MPI_Datatype verbatim_type_of_section(const Section& section, MPI_Count count, MPI_Datatype datatype, bool tiles);
/// Adds to what a collective's request does each time that it is started again, and that the program sees it end.
void verbatim_surround(MPI_Request request, std::function<void()> before, std::function<void()> after);
}
#pragma GCC visibility pop

}  // namespace verbatim::api
