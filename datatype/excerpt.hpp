#pragma once

#include <cstdint>

#include "datatype/normal_form.hpp"

namespace verbatim::datatype {

/// A form whose one element is `size` bytes, at least one, from byte `from` of the elements of `form`. They keep their
/// displacements. Time and memory follow the part of the description that they use.
NormalForm excerpt(const NormalForm& form, std::int64_t from, std::int64_t size);

}  // namespace verbatim::datatype
