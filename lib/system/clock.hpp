#pragma once

#include <chrono>
#include <cstdint>

namespace verbatim::system {

/// A clock that never steps back, and is the same for all processes of a host.
inline std::int64_t now_nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// The variable in which `mpiexec` tells its ranks when its timeout expires, on that clock.
inline constexpr const char* deadline_variable = "MPIEXEC_DEADLINE";

}  // namespace verbatim::system
