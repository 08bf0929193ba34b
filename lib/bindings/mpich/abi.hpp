// MPICH's ABI, which Intel MPI, MVAPICH and Cray's MPI share. Handles are integers, the same in C and in Fortran.
#pragma once

#include <array>

#include "lib/bindings/common/foreign.hpp"

namespace verbatim::bindings {

/// The basic types have one high byte and differ in the low one. Then come the pairs, which differ in the low three
/// bits.
inline constexpr unsigned basic_type = 0x4c, first_pair = 0x8c000000;
inline constexpr auto basic_types = [] {
  std::array<std::uint16_t, 256> numbers{};
  for (int number = 0x200; number < 0x300; ++number) {
    const auto handle = static_cast<unsigned>(Predefined<MPI_Datatype>::out(number));
    if (handle >> 24 == basic_type) numbers[handle & 0xff] = static_cast<std::uint16_t>(number);
  }
  return numbers;
}();
inline constexpr auto pair_types = [] {
  std::array<std::uint16_t, 8> numbers{};
  for (unsigned index = 0; index < numbers.size(); ++index)
    numbers[index] = static_cast<std::uint16_t>(Predefined<MPI_Datatype>::in(static_cast<int>(first_pair + index)));
  return numbers;
}();

/// Any other handle is the library's with the sign bit set. That is never a pair's, since its low bits are a slot that
/// the library keeps for predefined handles.
template <class Handle>
struct IntegerHandle : Coded<IntegerHandle<Handle>, int, Handle> {
  [[gnu::always_inline]] static Handle in(int handle) { return handle_of<Handle>(number_in(handle)); }
  static int out(Handle handle) {
    const int number = number_of(handle);
    return number >= objects::Handles::first_user_number ? number | INT_MIN : Predefined<Handle>::out(number);
  }

 private:
  [[gnu::always_inline]] static int number_in(int handle) {
    const auto bits = static_cast<unsigned>(handle);
    if constexpr (std::is_same_v<Handle, MPI_Datatype>) {
      if (bits >> 24 == basic_type) [[likely]]
        return basic_types[bits & 0xff];
      if (bits - first_pair < pair_types.size()) return pair_types[bits - first_pair];
      constexpr int null = Predefined<Handle>::out(0);
      return handle < 0 ? handle & INT_MAX : handle == null ? number_of(MPI_DATATYPE_NULL) : 0;
    } else if constexpr (std::is_same_v<Handle, MPI_Comm>) {
      if (handle == Predefined<Handle>::out(number_of(MPI_COMM_WORLD))) return number_of(MPI_COMM_WORLD);
    }
    return handle < 0 ? handle & INT_MAX : Predefined<Handle>::in(handle);
  }
};

/// In C a file alone is a pointer.
struct FileHandle : Coded<FileHandle, std::intptr_t, MPI_File> {
  static MPI_File in(std::intptr_t handle) { return IntegerHandle<MPI_File>::in(static_cast<int>(handle)); }
  static std::intptr_t out(MPI_File handle) { return IntegerHandle<MPI_File>::out(handle); }
};
template <class Handle>
using CHandle = std::conditional_t<std::is_same_v<Handle, MPI_File>, FileHandle, IntegerHandle<Handle>>;

/// The codes that a program adds come after `MPI_ERR_LASTCODE`.
struct Code : Coded<Code, int> {
  static constexpr int last = Errorclass::out(MPI_ERR_LASTCODE);
  static int in(int code) { return code > last ? code - last + MPI_ERR_LASTCODE : Errorclass::in(code); }
  [[gnu::always_inline]] static int out(int code) { return code == MPI_SUCCESS ? code : failure(code); }

 private:
  [[gnu::noinline, gnu::cold]] static int failure(int code) {
    return code > MPI_ERR_LASTCODE && code < last ? code - MPI_ERR_LASTCODE + last : Errorclass::out(code);
  }
};

struct StatusFields {
  std::uint64_t bytes() const { return std::uint64_t{high_count_and_cancelled >> 1} << 32 | low_count; }
  bool is_cancelled() const { return (high_count_and_cancelled & 1) != 0; }
  void set(std::uint64_t count, bool cancelled) {
    low_count = static_cast<unsigned>(count);
    high_count_and_cancelled = static_cast<unsigned>(count >> 32 << 1) | cancelled;
  }

  unsigned low_count, high_count_and_cancelled;
  int source, tag, error;
};
using Status = StatusIn<StatusFields, Code>;

/// Fortran's predefined keys are one more than C's.
struct FortranKeyval : Coded<FortranKeyval, int> {
  static int in(int key) {
    const int predefined = key >= objects::Handles::first_user_number ? Keyval::in(key - 1) : MPI_KEYVAL_INVALID;
    return predefined >= MPI_TAG_UB && predefined <= MPI_WIN_MODEL ? predefined : Keyval::in(key);
  }
  static int out(int key) { return Keyval::out(key); }
};

// C's special addresses. The program reads the others from variables, which hold the library's own.
inline constexpr std::intptr_t c_in_place = -1, c_buffer_automatic = -2, c_status_ignore = 1;
inline constexpr std::intptr_t c_unweighted = 10, c_weights_empty = 11;
using PvarHandle = Same<MPI_T_pvar_handle>;

// Fortran's are in common blocks.
struct FirstBlock {
  int bottom, in_place;
  StatusFields status_ignore;
};
struct SecondBlock {
  StatusFields statuses_ignore;
  int errcodes_ignore;
};
#pragma GCC visibility push(default)
extern "C" FirstBlock mpipriv1_;
extern "C" SecondBlock mpipriv2_;
extern "C" int mpifcmb5_, mpifcmb9_, mpifcmba_;
#pragma GCC visibility pop

struct Sentinels {
  static bool may_be_buffer(const void* address) {
    return address == bottom() || address == in_place() || address == buffer_automatic();
  }
  static void* bottom() { return &mpipriv1_.bottom; }
  static void* in_place() { return &mpipriv1_.in_place; }
  static void* buffer_automatic() { return &mpifcmba_; }
  static void* status_ignore() { return &mpipriv1_.status_ignore; }
  static void* statuses_ignore() { return &mpipriv2_.statuses_ignore; }
  static void* unweighted() { return &mpifcmb5_; }
  static void* weights_empty() { return &mpifcmb9_; }
};

}  // namespace verbatim::bindings
