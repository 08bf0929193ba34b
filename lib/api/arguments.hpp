// Checks arguments and turns handles into objects. `name` is always the argument's name in the standard.
#pragma once

#include <climits>
#include <cstddef>
#include <limits>
#include <span>
#include <string_view>

#include "lib/api/entry.hpp"
#include "lib/objects/communicator.hpp"
#include "lib/objects/datatype.hpp"
#include "lib/objects/device_buffers.hpp"
#include "lib/objects/info.hpp"
#include "lib/objects/op.hpp"

namespace verbatim::api {

using objects::Communicator;
using objects::Datatype;
using objects::Group;
using objects::Ref;
using objects::Session;
using objects::with_device;

[[noreturn, gnu::cold]] void fail_bad_handle(objects::Kind kind, const char* name);

template <class T>
T& lookup(typename T::Handle handle, const char* name) {
  T* object = process().handles.find<T>(handle);
  if (!object) [[unlikely]]
    fail_bad_handle(T::kind, name);
  return *object;
}

/// What a pointer argument points at.
template <class T>
T& at(T* pointer, const char* name) {
  if (!pointer) [[unlikely]]
    fail(MPI_ERR_ARG, name, " is a null pointer");
  return *pointer;
}

template <class T>
std::span<T> array_at(T* pointer, MPI_Count count, const char* name, int error_class = MPI_ERR_ARG) {
  if (count < 0) [[unlikely]]
    fail(error_class, "the length of ", name, " is ", count, ", and must not be negative");
  if (count > 0) at(pointer, name);
  return {pointer, static_cast<std::size_t>(count)};
}

/// The object of a handle that the program is freeing. The caller checks what else it must, then calls `take_back`.
template <class T>
T& lookup_to_free(typename T::Handle* handle, const char* name) {
  T& object = lookup<T>(at(handle, name), name);
  if (object.user_references() == 0) fail_bad_handle(T::kind, name);
  return object;
}

inline Communicator& communicator_of(MPI_Comm comm) { return lookup<Communicator>(comm, "comm"); }
Communicator& intracommunicator_of(MPI_Comm comm);
objects::Errhandler& errhandler_for(objects::Kind owner, MPI_Errhandler errhandler);

inline Datatype& committed_type(MPI_Datatype handle, const char* name = "datatype") {
  auto& type = lookup<Datatype>(handle, name);
  if (!type.is_committed) [[unlikely]]
    fail(MPI_ERR_TYPE, name, " is not committed; call MPI_Type_commit first");
  return type;
}

[[noreturn, gnu::cold]] void fail_bad_count(MPI_Count count, const char* name);
[[gnu::cold]] void check_special_address(const void* address, MPI_Count count, const Datatype& type);

/// Checks that the count is not negative, and that so many elements have a size that can be counted.
inline std::size_t checked_count(MPI_Count count, const Datatype& type, const char* name = "count") {
  MPI_Count bytes = 0;
  if (count < 0 || __builtin_mul_overflow(count, static_cast<MPI_Count>(type.size), &bytes)) [[unlikely]] {
    fail_bad_count(count, name);
  }
  return static_cast<std::size_t>(count);
}

[[gnu::always_inline]] inline datatype::Buffer buffer_of(const void* address, MPI_Count count, const Datatype& type,
                                                         const char* count_name = "count") {
  const std::size_t elements = checked_count(count, type, count_name);
  if (reinterpret_cast<std::uintptr_t>(address) <= 1) [[unlikely]]
    check_special_address(address, count, type);
  return objects::located_argument(type.buffer(address, elements));
}

/// So many bytes of the program's, wherever they are.
inline datatype::Buffer bytes_at(const void* address, std::size_t size) {
  return objects::located_argument({address, size});
}

/// For the shortest ways. One comparison tells that `plain_size_of` knew the type, and that no buffer can be on a GPU.
[[gnu::always_inline]] inline bool is_plain(std::size_t plain_size) { return plain_size > cuda::sign_of_driver(); }

inline void check_rank(int rank, int size, const char* name, int error_class = MPI_ERR_RANK) {
  if (static_cast<unsigned>(rank) >= static_cast<unsigned>(size)) [[unlikely]] {
    fail(error_class, name, " is ", rank, ", but the ranks are 0 to ", size - 1);
  }
}

inline void check_tag(int tag, const char* name = "tag") {
  if (tag < 0) [[unlikely]]
    fail(MPI_ERR_TAG, name, " is ", tag, ", but tags are 0 to ", INT_MAX);
}

/// No hints for `MPI_INFO_NULL`.
const objects::Hints& hints_of(MPI_Info info);

/// Stores a count, or `MPI_UNDEFINED` if it does not fit.
template <class Count>
void store_count(Count* out, MPI_Count value, const char* name) {
  at(out, name) = value > std::numeric_limits<Count>::max() ? MPI_UNDEFINED : static_cast<Count>(value);
}

/// Copies as much as fits in `capacity` bytes with a terminator, and returns the length copied.
int store_text(char* out, std::size_t capacity, std::string_view text, const char* name);
/// An object's name as the standard keeps it: cut to the longest allowed, and without trailing spaces.
std::string_view object_name(const char* text, const char* name);

}  // namespace verbatim::api
