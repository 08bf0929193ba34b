// The standard's portable representation: big-endian, with fixed sizes and no padding.
#pragma once

#include <cstddef>
#include <cstdint>

#include "datatype/type.hpp"

namespace verbatim::datatype {

/// Both take `count * type.external_size()` packed bytes. An integer that is narrower there keeps its low bytes.
void pack_external(const Type& type, std::uintptr_t base, std::int64_t count, std::byte* packed);
void unpack_external(const Type& type, std::uintptr_t base, std::int64_t count, const std::byte* packed);

/// `packed` holds `count * type.size()` bytes of packed elements. Their external form, never longer, takes its start.
void to_external_in_place(const Type& type, std::int64_t count, std::byte* packed);
/// The reverse, but the external form lies at the end of `packed`, and only its first bytes are `available`. Returns
/// the size of the whole scalars that those make.
std::int64_t from_external_in_place(const Type& type, std::int64_t count, std::byte* packed, std::int64_t available);

}  // namespace verbatim::datatype
