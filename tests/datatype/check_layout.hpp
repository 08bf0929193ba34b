#pragma once

#include <cstdint>

#include "tests/datatype/random_types.hpp"
#include "tests/datatype/type_map.hpp"

namespace verbatim::tests {

/// Compares packing, unpacking and address ranges of `count` elements with the oracle: the whole message and random
/// byte ranges of it, with each instruction set, with the buffers against a guard page at either end, and after the
/// layout has been serialised and parsed.
void check_layout(const Sample& sample, std::int64_t count, Random& random);

}  // namespace verbatim::tests
