// The constructors for parts of multi-dimensional arrays. Both work outwards from the dimension that varies fastest.
#include <algorithm>
#include <string>
#include <utility>

#include "datatype/type.hpp"

namespace verbatim::datatype {
namespace {

void require(bool holds, const char* message) {
  if (!holds) throw Error(Error::Cause::bad_argument, message);
}

void require(bool holds, std::size_t dimension, const char* message) {
  if (!holds) throw Error(Error::Cause::bad_argument, "in dimension " + std::to_string(dimension) + ", " + message);
}

std::size_t nth_fastest(std::size_t n, std::size_t dimensions, Order order) {
  return order == Order::fortran ? n : dimensions - 1 - n;
}

/// Every distribution deals out blocks in turn. This is their size.
std::int64_t dealt_block_size(const DarrayDimension& dimension, std::size_t index) {
  using enum DarrayDimension::Distribution;
  if (dimension.distribution == none) {
    require(dimension.processes == 1, index, "an undistributed dimension has more than one process");
    return dimension.size;
  }
  require(dimension.block_size.value_or(1) > 0, index, "the distribution argument is not positive");
  if (dimension.distribution == cyclic) return dimension.block_size.value_or(1);
  const std::int64_t smallest = (dimension.size - 1) / dimension.processes + 1;
  require(dimension.block_size.value_or(smallest) >= smallest, index, "the blocks are too small to cover the array");
  return dimension.block_size.value_or(smallest);
}

}  // namespace

TypePtr Type::subarray(std::span<const SubarrayDimension> dimensions, Order order, TypePtr element) {
  require(!dimensions.empty(), "the array has no dimension");
  std::int64_t stride = element->extent();
  std::int64_t displacement = 0;
  for (std::size_t n = 0; n < dimensions.size(); ++n) {
    const std::size_t index = nth_fastest(n, dimensions.size(), order);
    const auto [size, subsize, start] = dimensions[index];
    require(size > 0, index, "the size is not positive");
    require(subsize >= 0 && subsize <= size, index, "the subsize is negative or exceeds the size");
    require(start >= 0 && start <= size - subsize, index, "the subarray starts or ends outside the array");
    element = hvector(subsize, 1, stride, std::move(element));
    displacement = checked_add(displacement, checked_multiply(start, stride));
    stride = checked_multiply(stride, size);
  }
  return bounded({{std::move(element), 1, displacement}}, {0, stride});
}

TypePtr Type::darray(std::int64_t processes, std::int64_t rank, std::span<const DarrayDimension> dimensions,
                     Order order, TypePtr element) {
  require(!dimensions.empty(), "the array has no dimension");
  require(rank >= 0 && rank < processes, "the rank is not among the processes");
  // The process grid is row-major, whatever the order of the array.
  std::vector<std::int64_t> coordinates(dimensions.size());
  std::int64_t grid_size = 1;
  for (std::size_t index = dimensions.size(); index-- > 0;) {
    require(dimensions[index].size > 0, index, "the size is not positive");
    require(dimensions[index].processes > 0, index, "the number of processes is not positive");
    coordinates[index] = rank / grid_size % dimensions[index].processes;
    grid_size = checked_multiply(grid_size, dimensions[index].processes);
  }
  require(grid_size == processes, "the process grid does not have the given number of processes");

  for (std::size_t n = 0; n < dimensions.size(); ++n) {
    const std::size_t index = nth_fastest(n, dimensions.size(), order);
    const DarrayDimension& dimension = dimensions[index];
    const std::int64_t coordinate = coordinates[index];
    const std::int64_t block = dealt_block_size(dimension, index);
    const std::int64_t whole_blocks = dimension.size / block;
    const std::int64_t own_blocks =
        whole_blocks / dimension.processes + (coordinate < whole_blocks % dimension.processes ? 1 : 0);
    const std::int64_t step = element->extent();
    const std::int64_t extent = checked_multiply(dimension.size, step);

    std::vector<Part> parts;
    if (own_blocks > 0) {
      const std::int64_t cycle = own_blocks > 1 ? dimension.processes * block * step : 0;
      parts.push_back({hvector(own_blocks, block, cycle, element), 1, coordinate * block * step});
    }
    if (coordinate == whole_blocks % dimension.processes) {
      parts.push_back({element, dimension.size % block, whole_blocks * block * step});
    }
    element = bounded(parts, {0, extent});
  }
  return element;
}

}  // namespace verbatim::datatype
