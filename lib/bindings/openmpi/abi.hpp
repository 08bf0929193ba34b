// Open MPI's ABI. In C a predefined handle is the address of an object, of which an executable may have its own copy.
#pragma once

#include <array>

#include "lib/bindings/common/foreign.hpp"

namespace verbatim::bindings {

/// It holds the library's handle, and a copy has that too.
template <std::size_t size>
struct alignas(32) PredefinedObject {
  int number;
  std::array<char, size - sizeof(int)> unused;
};

template <class Handle>
struct Objects;

#ifndef VERBATIM_OBJECT
#define VERBATIM_OBJECT(name, size, number) extern "C" [[gnu::visibility("default")]] PredefinedObject<size> name;
#endif
#include "objects.inc"

/// Any other handle is odd.
template <class Handle>
struct CHandle : Coded<CHandle<Handle>, void*, Handle> {
  [[gnu::always_inline]] static Handle in(void* handle) {
    const auto bits = reinterpret_cast<std::uintptr_t>(handle);
    if (bits & 1 || bits == 0) return reinterpret_cast<Handle>(bits >> 1);
    return handle_of<Handle>(*static_cast<const int*>(handle));
  }
  static void* out(Handle handle) {
    const int number = number_of(handle);
    if (number < objects::Handles::first_user_number) return Objects<Handle>::find(number);
    return reinterpret_cast<void*>(static_cast<std::uintptr_t>(number) << 1 | 1);
  }
};

/// Fortran's predefined handles are small numbers, and the others are the library's.
template <class Handle>
struct IntegerHandle : Coded<IntegerHandle<Handle>, int, Handle> {
  static constexpr auto predefined = [] {
    std::array<std::uint16_t, std::is_same_v<Handle, MPI_Datatype> ? 128 : 16> numbers{};
    for (std::size_t handle = 0; handle < numbers.size(); ++handle)
      numbers[handle] = static_cast<std::uint16_t>(Predefined<Handle>::in(static_cast<int>(handle)));
    return numbers;
  }();

  [[gnu::always_inline]] static Handle in(int handle) {
    if (static_cast<unsigned>(handle) < predefined.size()) return handle_of<Handle>(predefined[handle]);
    return handle_of<Handle>(handle < objects::Handles::first_user_number ? 0 : handle);
  }
  static int out(Handle handle) {
    const int number = number_of(handle);
    return number < objects::Handles::first_user_number ? Predefined<Handle>::out(number) : number;
  }
};

/// Open MPI returns classes, and its programs compare with them directly. Only the thread's latest code keeps its
/// message.
struct Code : Coded<Code, int> {
  static int in(int code) { return Errorclass::in(code); }
  [[gnu::always_inline]] static int out(int code) { return code == MPI_SUCCESS ? code : failure(code); }
  static int with_message(int bare) { return api::verbatim_bare_code(latest) == bare ? latest : bare; }

 private:
  [[gnu::noinline, gnu::cold]] static int failure(int code) {
    const int bare = api::verbatim_bare_code(code);
    if (bare != code) latest = code;
    return Errorclass::out(bare);
  }

  static inline thread_local int latest = MPI_SUCCESS;
};

/// Fortran aligns it only as an integer.
struct [[gnu::packed]] alignas(int) StatusFields {
  std::uint64_t bytes() const { return count; }
  bool is_cancelled() const { return cancelled != 0; }
  void set(std::uint64_t bytes, bool was_cancelled) {
    count = bytes;
    cancelled = was_cancelled;
  }

  int source, tag, error, cancelled;
  std::uint64_t count;
};
using Status = StatusIn<StatusFields, Code>;
using FortranKeyval = Keyval;

// C's special addresses. Open MPI 5 has no MPI_BUFFER_AUTOMATIC.
inline constexpr std::intptr_t c_in_place = 1, c_buffer_automatic = 2, c_status_ignore = 0;
inline constexpr std::intptr_t c_unweighted = 2, c_weights_empty = 3;
using PvarHandle = Swapped<MPI_T_pvar_handle, 1, -1>;

// Each of Fortran's is a common block.
#pragma GCC visibility push(default)
extern "C" int mpi_fortran_bottom_, mpi_fortran_in_place_, mpi_fortran_unweighted_, mpi_fortran_weights_empty_;
extern "C" StatusFields mpi_fortran_status_ignore_, mpi_fortran_statuses_ignore_;
#pragma GCC visibility pop

struct Sentinels {
  static bool may_be_buffer(const void* address) { return address == bottom() || address == in_place(); }
  static void* bottom() { return &mpi_fortran_bottom_; }
  static void* in_place() { return &mpi_fortran_in_place_; }
  static void* buffer_automatic() { return MPI_BUFFER_AUTOMATIC; }
  static void* status_ignore() { return &mpi_fortran_status_ignore_; }
  static void* statuses_ignore() { return &mpi_fortran_statuses_ignore_; }
  static void* unweighted() { return &mpi_fortran_unweighted_; }
  static void* weights_empty() { return &mpi_fortran_weights_empty_; }
};

}  // namespace verbatim::bindings
