#include "lib/runtime/hang_watch.hpp"

#include <cstdlib>
#include <utility>

#include "lib/system/clock.hpp"
#include "lib/system/text.hpp"

namespace verbatim::runtime {

std::optional<std::string> HangWatch::look(std::int64_t now, std::uint64_t activity) {
  constexpr std::chrono::nanoseconds between_looks = std::chrono::milliseconds(10);
  next_look_ = now + between_looks.count();
  if (deadline_ && now >= *deadline_) {
    deadline_.reset();
    return "as mpiexec's timeout expires";
  }
  if (std::exchange(activity_, activity) != activity) stalled_since_ = now;
  if (!patience_ || !stalled_since_ || std::chrono::nanoseconds(now - *stalled_since_) < *patience_)
    return std::nullopt;
  stalled_since_.reset();
  return "after " + system::time_text(*patience_) + " without progress";
}

std::optional<std::int64_t> mpiexec_deadline() {
  const char* text = std::getenv(system::deadline_variable);
  if (text == nullptr) return std::nullopt;
  return system::parse_size(text);
}

}  // namespace verbatim::runtime
