#pragma once

#include "lib/system/settings.hpp"

namespace verbatim::transport::shm {

/// The user's choice, or else the special cases that suit this processor.
system::ShmTuning choose_tuning(const system::Settings& settings);

}  // namespace verbatim::transport::shm
