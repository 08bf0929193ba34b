// The standard's portable representation: big-endian, with fixed sizes and no padding.
#pragma once

#include <cstddef>
#include <cstdint>

#include "datatype/type.hpp"

namespace verbatim::datatype {

/// Both take `count * type.external_size()` packed bytes. An integer that is narrower there keeps its low bytes.
void pack_external(const Type& type, std::uintptr_t base, std::int64_t count, std::byte* packed);
void unpack_external(const Type& type, std::uintptr_t base, std::int64_t count, const std::byte* packed);

}  // namespace verbatim::datatype
