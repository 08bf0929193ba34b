// The oracle: the standard's definition of a datatype, as a plain list of basic elements.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "datatype/type.hpp"

namespace verbatim::tests {

struct TypeMap {
  struct Entry {
    std::int64_t displacement;
    int size;
  };

  std::vector<Entry> entries;
  std::optional<std::int64_t> lower_marker;
  std::optional<std::int64_t> upper_marker;
  /// The bounds that the data give, with any padding.
  std::optional<std::int64_t> data_lower;
  std::optional<std::int64_t> data_upper;
  int alignment = 1;

  std::int64_t lower_bound() const { return lower_marker.value_or(data_lower.value_or(0)); }
  std::int64_t upper_bound() const { return upper_marker.value_or(data_upper.value_or(0)); }
  std::int64_t extent() const { return upper_bound() - lower_bound(); }

  void append(const TypeMap& element, std::int64_t displacement, std::int64_t count = 1);
  /// The displacement of each packed byte of `count` elements.
  std::vector<std::int64_t> bytes(std::int64_t count) const;
};

/// A type, with the oracle's view of it and its spelling for failure messages.
struct Sample {
  datatype::TypePtr type;
  TypeMap map;
  std::string text;
};

struct Field {
  Sample sample;
  std::int64_t count;
  std::int64_t displacement;
};

Sample basic(int size);
Sample contiguous(std::int64_t count, const Sample& element);
Sample hvector(std::int64_t count, std::int64_t length, std::int64_t stride, const Sample& element);
Sample hindexed(const std::vector<std::int64_t>& lengths, const std::vector<std::int64_t>& displacements,
                const Sample& element);
Sample hindexed_block(std::int64_t length, const std::vector<std::int64_t>& displacements, const Sample& element);
Sample structure(const std::vector<Field>& fields);
Sample resized(const Sample& element, std::int64_t lower_bound, std::int64_t extent);
Sample subarray(const std::vector<datatype::SubarrayDimension>& dimensions, datatype::Order order,
                const Sample& element);
Sample darray(std::int64_t rank, const std::vector<datatype::DarrayDimension>& dimensions, datatype::Order order,
              const Sample& element);

}  // namespace verbatim::tests
