// A put, a get or an accumulate, and what it does to memory that this rank can address.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "datatype/device_memory.hpp"

namespace verbatim::protocols::rma {

using datatype::Buffer;

enum class Verb : std::uint8_t { put, get, accumulate };
inline constexpr std::array<std::string_view, 3> verb_names{"put", "get", "accumulate"};

/// What an accumulate does to each element of one type.
struct Operator {
  enum class Action : std::uint8_t { combine, replace, leave, compare_and_swap };
  static constexpr std::size_t largest_element = 32;

  /// Sets `bytes` of elements at `current`. They have no gaps, and the action is not a comparison.
  [[gnu::always_inline]] void update_array(std::byte* current, const std::byte* operand, std::size_t bytes,
                                           std::size_t count) const {
    if (action == Action::combine) return kernel(operand, current, current, count);
    if (action == Action::replace) datatype::copy_bytes(current, operand, bytes);
  }
  /// Likewise for any packed elements. A comparison's operand is followed by the value that it expects.
  /// Returns false if that differs. Nothing must then be written back, which could undo a put.
  bool update_packed(std::span<std::byte> current, const std::byte* operand) const;
  /// The length of the operand for so many bytes of the target.
  std::size_t operand_size(std::size_t bytes) const {
    return action == Action::leave ? 0 : action == Action::compare_and_swap ? 2 * bytes : bytes;
  }

  std::uint32_t code = 0;  ///< Names it on every rank.
  Action action = Action::leave;
  std::size_t size = 1;  ///< Of a packed element.
  /// Sets out[i] = left[i] op right[i].
  void (*kernel)(const std::byte* left, const std::byte* right, std::byte* out, std::size_t count) = nullptr;
  const datatype::Layout* gaps = nullptr;  ///< Of an element as the kernel takes it, unless that is packed.
  bool adds_integers = false;
  datatype::DeviceOperator on_device{};
};

/// Each buffer is as long as the target's, or empty.
struct Operation {
  /// Its part for these bytes of the target.
  Operation slice(std::size_t at, std::size_t size) const;
  /// Writes what `update_packed` takes.
  void pack_operand(std::byte* packed) const;
  /// Carries out an accumulate on a packed copy of the target's elements. Returns what `update_packed` does.
  bool accumulate_into(std::span<std::byte> current) const;
  /// Carries it out, if the target is this rank's memory or mapped. An accumulate needs the lock.
  void apply() const;

  Verb verb = Verb::put;
  Buffer source{};
  Buffer result{};
  Buffer target{};
  const Operator* op = nullptr;
  const std::byte* expected = nullptr;  ///< By a comparison, which has one element.
  datatype::MemoryKind expected_kind = datatype::MemoryKind::host;
};

/// Counts the parts of an operation that still use its buffers.
struct Tracker {
  std::size_t parts = 0;
  bool done = true;
};

}  // namespace verbatim::protocols::rma
