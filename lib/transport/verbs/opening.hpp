#pragma once

#include <algorithm>

#include "lib/transport/verbs/addressing.hpp"
#include "lib/transport/verbs/limits.hpp"

namespace verbatim::transport::verbs {

/// What became of a group of ranks' endpoints at start-up.
struct Opening {
  std::uint64_t max_packet = unlimited;
  std::uint64_t lockable = unlimited;
  std::int32_t failed = nobody;
  std::int32_t without_watch = nobody;
};

inline std::int32_t first_of(std::int32_t one, std::int32_t other) { return one != nobody ? one : other; }

inline Opening combine_openings(const Opening& some, const Opening& others) {
  return {std::min(some.max_packet, others.max_packet), std::min(some.lockable, others.lockable),
          first_of(some.failed, others.failed), first_of(some.without_watch, others.without_watch)};
}

}  // namespace verbatim::transport::verbs
