// What the ranks of a window tell each other, and a table that keeps it in a few bytes for each.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "datatype/device_memory.hpp"
#include "protocols/worker/regions.hpp"

namespace verbatim::protocols::rma {

/// How to reach one rank's part of a window by one route.
struct Card {
  Id window = Id::none;
  Range memory;
  std::uint64_t unit = 1;  ///< The bytes of one displacement.
  RegionKey memory_key;
  std::uint64_t control = 0;
  RegionKey control_key;
  RemoteKey atomics_key = RegionKey::relayed;  ///< For the adapter's atomics on the control words.
  datatype::SharedAllocation device{};         ///< Set if the memory is on a device, and this route's ranks may map it.
};

/// A rank's card for each transport, of which there are at most two: shared memory and a network.
using Introduction = std::array<Card, 2>;

/// Most words of a card are the same on all ranks, or nearly. So each is kept as its distance from the least of its
/// kind, in as few bytes as the greatest needs.
class CardTable {
 public:
  CardTable() = default;
  explicit CardTable(std::span<const Card> cards);

  Card operator[](std::size_t rank) const;
  std::size_t bytes_for_each() const { return row_size_; }

 private:
  using Words = std::array<std::uint64_t, sizeof(Card) / sizeof(std::uint64_t)>;
  struct Column {
    std::uint64_t least = UINT64_MAX;
    int bytes = 0;
  };

  std::array<Column, std::tuple_size_v<Words>> columns_;
  std::size_t row_size_ = 0;
  std::vector<std::uint8_t> rows_;
};

}  // namespace verbatim::protocols::rma
