// A codec translates one kind of value between a binding and the library. It has:
//
//   Outer, Core        the types on the two sides
//   in, out            the translations
//   blank(), store     what a result holds until the library writes it, and the storing of one that it has written
//
// Each ABI's header names its codecs after the kinds of functions.txt.
#pragma once

#include <climits>
#include <cstdint>

#include "lib/api/bindings.hpp"
#include "lib/objects/bound_markers.hpp"

#pragma GCC visibility push(default)
extern "C" {
#include "core.inc"
}
#pragma GCC visibility pop

#define VERBATIM_JOIN(one, other) VERBATIM_JOIN_EXPANDED(one, other)
#define VERBATIM_JOIN_EXPANDED(one, other) one##other
/// Exports a function of C linkage under a name that mpi.h may have declared with other types. A profiler may replace
/// it.
#define VERBATIM_EXPORT_AS(function, symbol)             \
  [[gnu::weak, gnu::nothrow, gnu::visibility("default"), \
    gnu::alias(#function)]] extern decltype(function) VERBATIM_JOIN(function##_as_, __COUNTER__) __asm__(symbol);

namespace verbatim::bindings {

using objects::AttributeValue;
using objects::handle_of;
using objects::number_of;

using Callback = void (*)();
using Triplet = int[3];

/// What the library refuses as any kind of constant, and as a set of bits.
inline constexpr int meaningless = -999, meaningless_bit = 1 << 30;

template <class Derived, class OuterType, class CoreType = OuterType>
struct Coded {
  using Outer = OuterType;
  using Core = CoreType;
  static constexpr bool is_same = false;

  static Core blank() { return (Core)std::intptr_t{INT_MIN}; }
  static void store(Core value, Outer& place) {
    if (value != blank()) place = Derived::out(value);
  }
};

template <class T>
struct Same {
  using Outer = T;
  using Core = T;
  static constexpr bool is_same = true;

  static constexpr T in(T value) { return value; }
  static constexpr T out(T value) { return value; }
};

/// For a kind with one special value.
template <class T, std::intptr_t core, std::intptr_t outer>
struct Swapped : Coded<Swapped<T, core, outer>, T> {
  static T in(T value) { return value == (T)outer ? (T)core : value == (T)core ? (T)outer : value; }
  static T out(T value) { return in(value); }
};

/// Translates the numbers of one kind's predefined handles. `in` gives 0 for any other.
template <class Handle>
struct Predefined;

}  // namespace verbatim::bindings
