#include "protocols/rma/cards.hpp"

#include <algorithm>
#include <bit>

namespace verbatim::protocols::rma {

CardTable::CardTable(std::span<const Card> cards) {
  const auto for_each_word = [&](auto visit) {
    for (const Card& card : cards) {
      const auto words = std::bit_cast<Words>(card);
      for (std::size_t index = 0; index < words.size(); ++index) visit(columns_[index], words[index]);
    }
  };
  for_each_word([](Column& column, std::uint64_t word) { column.least = std::min(column.least, word); });
  for_each_word([](Column& column, std::uint64_t word) {
    column.bytes = std::max(column.bytes, (static_cast<int>(std::bit_width(word - column.least)) + 7) / 8);
  });
  for (const Column& column : columns_) row_size_ += column.bytes;
  rows_.reserve(row_size_ * cards.size());
  for_each_word([&](const Column& column, std::uint64_t word) {
    for (int byte = 0; byte < column.bytes; ++byte) rows_.push_back((word - column.least) >> 8 * byte);
  });
}

Card CardTable::operator[](std::size_t rank) const {
  Words words{};
  std::size_t next = rank * row_size_;
  for (std::size_t index = 0; index < words.size(); ++index) {
    words[index] = columns_[index].least;
    for (int byte = 0; byte < columns_[index].bytes; ++byte) words[index] += std::uint64_t{rows_[next++]} << 8 * byte;
  }
  return std::bit_cast<Card>(words);
}

}  // namespace verbatim::protocols::rma
