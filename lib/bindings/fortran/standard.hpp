// The standard ABI, as Fortran sees it. Its constants are C's, and a handle is the same number.
#pragma once

#include "lib/bindings/common/codec.hpp"

namespace verbatim::bindings {

#include "values.inc"

inline constexpr bool is_standard_abi = true;
using Code = Same<int>;
using Darg = Same<int>;
using FortranKeyval = Keyval;
using Status = Same<MPI_Status>;

template <class Handle>
struct IntegerHandle : Coded<IntegerHandle<Handle>, int, Handle> {
  static Handle in(int handle) { return handle_of<Handle>(handle); }
  static int out(Handle handle) { return number_of(handle); }
};

struct Sentinels {
  static bool may_be_buffer(const void* address) { return api::is_special_in_fortran(address); }
  static void* bottom() { return &verbatim_sentinels_.bottom; }
  static void* in_place() { return &verbatim_sentinels_.in_place; }
  static void* buffer_automatic() { return &verbatim_sentinels_.buffer_automatic; }
  static void* status_ignore() { return &verbatim_sentinels_.status_ignore; }
  static void* statuses_ignore() { return &verbatim_sentinels_.statuses_ignore; }
  static void* unweighted() { return &verbatim_sentinels_.unweighted; }
  static void* weights_empty() { return &verbatim_sentinels_.weights_empty; }
};

}  // namespace verbatim::bindings
