#pragma once

#include <string>
#include <vector>

#include "lib/objects/object.hpp"

namespace verbatim::runtime {

/// For the hang report: a line for each lock, epoch or target that some window waits for.
std::vector<std::string> describe_window_waits(const objects::Handles& handles);

}  // namespace verbatim::runtime
