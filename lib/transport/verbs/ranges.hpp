#pragma once

#include "datatype/range.hpp"

namespace verbatim::transport::verbs {

using datatype::contains;
using datatype::end_of;
using datatype::hull_of;
using datatype::overlaps;
using datatype::Range;

inline std::uintptr_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

}  // namespace verbatim::transport::verbs
