// What /proc says about this process's mappings.
#pragma once

#include <vector>

#include "lib/transport/verbs/ranges.hpp"

namespace verbatim::transport::verbs {

/// A whole mapping, or the space between two.
struct Area {
  /// Shared anonymous memory counts as a file, as it does in the kernel.
  enum class Kind { private_anonymous, file, unmapped };

  Range range;
  Kind kind{};
};

/// The areas that hold the range, in order, up to the first that is not private and anonymous. Empty if /proc cannot
/// be read. This parses the list of all mappings, which is slow.
std::vector<Area> areas_around(Range range);

/// Whether a file is still mapped at exactly this range. This is quick, as is the next.
bool is_file_mapping(Range range);
bool is_unmapped(std::uintptr_t page);

}  // namespace verbatim::transport::verbs
