// Three arrays and one array of triples, such as the coordinates of points. Square tiles fit them badly.
#pragma once

#include <array>
#include <cstddef>

#include "datatype/kernels/places.hpp"

namespace verbatim::datatype {

/// The cells are `width` bytes wide, which is 4 or 8.
void interleave_triples(std::size_t width, const std::array<Address, 3>& arrays, Address triples, std::size_t count);
void separate_triples(std::size_t width, const std::array<Address, 3>& arrays, Address triples, std::size_t count);

}  // namespace verbatim::datatype
