// What every kernel is told: which way to copy, and where in the user's memory the copies of a shape lie.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "datatype/kernels/bytes.hpp"

namespace verbatim::datatype {

/// Addresses and strides are unsigned integers, not pointers: a type may span separate objects or start from
/// `MPI_BOTTOM`, and a negative stride simply wraps round.
using Address = std::uintptr_t;

enum class Direction { pack, unpack };

inline constexpr std::size_t cache_line = 64;

inline std::size_t magnitude(std::size_t stride) { return static_cast<std::ptrdiff_t>(stride) < 0 ? -stride : stride; }

/// `rows` rows of `count` evenly spaced places.
struct Strided {
  Address address;
  std::size_t stride;
  std::size_t count;
  std::size_t row_stride = 0;
  std::size_t rows = 1;

  Address operator[](std::size_t index) const { return address + index * stride; }
  /// Some of the places of the first row.
  Strided slice(std::size_t first, std::size_t length) const { return {(*this)[first], stride, length}; }
  Strided row(std::size_t index) const { return {address + index * row_stride, stride, count}; }
};

/// One row of `count` places at listed offsets.
struct Listed {
  Address address;
  const std::int32_t* offsets;
  std::size_t count;
  static constexpr std::size_t rows = 1;

  Address operator[](std::size_t index) const { return address + offsets[index]; }
  Listed slice(std::size_t first, std::size_t length) const { return {address, offsets + first, length}; }
  Listed row(std::size_t) const { return *this; }
};

/// One kernel, compiled for both directions and both kinds of places. It copies the `Shape` at each place to or from
/// the packed stream.
template <class Shape>
struct Kernel {
  template <class Places>
  using Function = void (*)(const Shape&, const Places&, Address packed);

  std::array<Function<Strided>, 2> strided;
  std::array<Function<Listed>, 2> listed;

  /// From a class with a static member template `run<direction, Places>`.
  template <class Body>
  static constexpr Kernel of() {
    return {{Body::template run<Direction::pack, Strided>, Body::template run<Direction::unpack, Strided>},
            {Body::template run<Direction::pack, Listed>, Body::template run<Direction::unpack, Listed>}};
  }

  template <Direction direction, class Places>
  void run(const Shape& shape, const Places& places, Address packed) const {
    if constexpr (std::is_same_v<Places, Strided>) {
      strided[static_cast<int>(direction)](shape, places, packed);
    } else {
      listed[static_cast<int>(direction)](shape, places, packed);
    }
  }
};

template <class Value>
[[gnu::always_inline]] inline void load(Value& value, Address address) {
  std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
}

template <class Value>
[[gnu::always_inline]] inline void store(const Value& value, Address address) {
  std::memcpy(reinterpret_cast<void*>(address), &value, sizeof value);
}

/// `bytes` bytes in one register, as lanes of the given type.
template <std::size_t bytes, class Lane = std::uint8_t>
using Vector [[gnu::vector_size(bytes)]] = Lane;

/// Copies `width` bytes, a power of two, with one load and one store.
template <Direction direction, std::size_t width>
[[gnu::always_inline]] inline void move(Address memory, Address packed) {
  std::conditional_t<(width < 16), std::array<std::byte, width>, Vector<width>> value;
  load(value, direction == Direction::pack ? memory : packed);
  store(value, direction == Direction::pack ? packed : memory);
}

/// Copies any number of bytes with a call.
template <Direction direction>
inline void move_bytes(Address memory, Address packed, std::size_t bytes) {
  copy_bytes(reinterpret_cast<std::byte*>(direction == Direction::pack ? packed : memory),
             reinterpret_cast<const std::byte*>(direction == Direction::pack ? memory : packed), bytes);
}

}  // namespace verbatim::datatype
