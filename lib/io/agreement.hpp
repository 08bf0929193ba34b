// Makes a step of a collective call fail on all ranks, if it fails on any.
#pragma once

#include <array>

#include "lib/io/activity.hpp"

namespace verbatim::io {

/// If any rank's activity has a failure, those that have none take that of the lowest. No rank gets through before all
/// have come. It uses two tags.
Steps agree_on_failure(Activity& activity, objects::Communicator& communicator, std::array<int, 2> tags);

}  // namespace verbatim::io
