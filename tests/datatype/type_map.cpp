#include "tests/datatype/type_map.hpp"

#include <algorithm>
#include <functional>

namespace verbatim::tests {
namespace {

using datatype::Order;
using datatype::Type;
using Numbers = std::vector<std::int64_t>;

std::string call(const std::string& name, const Numbers& numbers, const std::string& element) {
  std::string text = name + "(";
  for (std::size_t i = 0; i < std::min<std::size_t>(numbers.size(), 12); ++i) text += std::to_string(numbers[i]) + ", ";
  return text + element + ")";
}

/// The elements of an array, in storage order, of which `keeps(dimension, index)` accepts every index.
TypeMap selection(const Numbers& sizes, Order order, const TypeMap& element,
                  const std::function<bool(std::size_t, std::int64_t)>& keeps) {
  std::int64_t total = 1;
  for (const std::int64_t size : sizes) total *= size;
  TypeMap map;
  for (std::int64_t position = 0; position < total; ++position) {
    bool kept = true;
    std::int64_t rest = position;
    for (std::size_t n = 0; n < sizes.size(); ++n) {
      const std::size_t dimension = order == Order::c ? sizes.size() - 1 - n : n;
      kept = kept && keeps(dimension, rest % sizes[dimension]);
      rest /= sizes[dimension];
    }
    if (kept) map.append(element, position * element.extent());
  }
  map.lower_marker = 0;
  map.upper_marker = total * element.extent();
  return map;
}

}  // namespace

void TypeMap::append(const TypeMap& element, std::int64_t displacement, std::int64_t count) {
  for (; count > 0; --count, displacement += element.extent()) {
    for (const Entry& entry : element.entries) entries.push_back({entry.displacement + displacement, entry.size});
    if (element.lower_marker) {
      lower_marker = std::min(lower_marker.value_or(INT64_MAX), element.lower_bound() + displacement);
      upper_marker = std::max(upper_marker.value_or(INT64_MIN), element.upper_bound() + displacement);
    }
    if (!element.entries.empty()) {
      data_lower = std::min(data_lower.value_or(INT64_MAX), element.lower_bound() + displacement);
      data_upper = std::max(data_upper.value_or(INT64_MIN), element.upper_bound() + displacement);
      alignment = std::max(alignment, element.alignment);
    }
  }
}

Numbers TypeMap::bytes(std::int64_t count) const {
  Numbers result;
  for (std::int64_t element = 0; element < count; ++element) {
    for (const Entry& entry : entries) {
      for (int byte = 0; byte < entry.size; ++byte) result.push_back(element * extent() + entry.displacement + byte);
    }
  }
  return result;
}

Sample basic(int size) {
  return {Type::basic({.size = size, .alignment = size, .external_size = size}),
          {{{0, size}}, {}, {}, 0, size, size},
          "basic" + std::to_string(size)};
}

Sample contiguous(std::int64_t count, const Sample& element) {
  TypeMap map;
  map.append(element.map, 0, count);
  return {Type::contiguous(count, element.type), map, call("contiguous", {count}, element.text)};
}

Sample hvector(std::int64_t count, std::int64_t length, std::int64_t stride, const Sample& element) {
  TypeMap map;
  for (std::int64_t i = 0; i < count; ++i) map.append(element.map, i * stride, length);
  return {Type::hvector(count, length, stride, element.type), map,
          call("hvector", {count, length, stride}, element.text)};
}

Sample hindexed(const Numbers& lengths, const Numbers& displacements, const Sample& element) {
  TypeMap map;
  for (std::size_t i = 0; i < lengths.size(); ++i) map.append(element.map, displacements[i], lengths[i]);
  return {Type::hindexed(lengths, displacements, element.type), map,
          call("hindexed", lengths, call("at", displacements, element.text))};
}

Sample hindexed_block(std::int64_t length, const Numbers& displacements, const Sample& element) {
  Sample sample = hindexed(Numbers(displacements.size(), length), displacements, element);
  sample.type = Type::hindexed_block(length, displacements, element.type);
  return sample;
}

Sample structure(const std::vector<Field>& fields) {
  TypeMap map;
  std::vector<datatype::Part> parts;
  std::string text;
  for (const Field& field : fields) {
    map.append(field.sample.map, field.displacement, field.count);
    parts.push_back({field.sample.type, field.count, field.displacement});
    text += call(" field", {field.count, field.displacement}, field.sample.text);
  }
  while (!map.upper_marker && map.extent() % map.alignment != 0) ++*map.data_upper;
  return {Type::structure(parts), map, call("structure", {}, text)};
}

Sample resized(const Sample& element, std::int64_t lower_bound, std::int64_t extent) {
  TypeMap map = element.map;
  map.lower_marker = lower_bound;
  map.upper_marker = lower_bound + extent;
  return {Type::resized(element.type, lower_bound, extent), map, call("resized", {lower_bound, extent}, element.text)};
}

Sample subarray(const std::vector<datatype::SubarrayDimension>& dimensions, Order order, const Sample& element) {
  Numbers sizes;
  for (const auto& dimension : dimensions) sizes.push_back(dimension.size);
  const auto is_inside = [&](std::size_t d, std::int64_t index) {
    return index >= dimensions[d].start && index < dimensions[d].start + dimensions[d].subsize;
  };
  return {Type::subarray(dimensions, order, element.type), selection(sizes, order, element.map, is_inside),
          call("subarray", sizes, element.text)};
}

Sample darray(std::int64_t rank, const std::vector<datatype::DarrayDimension>& dimensions, Order order,
              const Sample& element) {
  Numbers sizes(dimensions.size()), coordinates(dimensions.size());
  std::int64_t processes = 1;
  for (std::size_t d = dimensions.size(); d-- > 0; processes *= dimensions[d].processes) {
    sizes[d] = dimensions[d].size;
    coordinates[d] = rank / processes % dimensions[d].processes;
  }
  const auto is_owned = [&](std::size_t d, std::int64_t index) {
    using enum datatype::DarrayDimension::Distribution;
    const auto& [size, distribution, block_size, along] = dimensions[d];
    if (distribution == block) return index / block_size.value_or((size + along - 1) / along) == coordinates[d];
    return distribution == none || index / block_size.value_or(1) % along == coordinates[d];
  };
  return {Type::darray(processes, rank, dimensions, order, element.type),
          selection(sizes, order, element.map, is_owned), call("darray", sizes, element.text)};
}

}  // namespace verbatim::tests
