#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "protocols/tagged/choices.hpp"

namespace verbatim::protocols {

struct Tally {
  std::uint64_t messages = 0;
  std::uint64_t bytes = 0;
};

/// What a rank has sent through one transport. A message counts once its sender has finished with it.
class Statistics {
 public:
  void count(Protocol protocol, Scheme scheme, std::size_t bytes) {
    Tally& tally = messages_[static_cast<std::size_t>(protocol)][static_cast<std::size_t>(scheme)];
    ++tally.messages;
    tally.bytes += bytes;
  }

  const Tally& sent(Protocol protocol, Scheme scheme) const {
    return messages_[static_cast<std::size_t>(protocol)][static_cast<std::size_t>(scheme)];
  }
  std::uint64_t messages() const {
    std::uint64_t total = 0;
    for (const auto& by_scheme : messages_) {
      for (const Tally& tally : by_scheme) total += tally.messages;
    }
    return total;
  }

 private:
  std::array<std::array<Tally, scheme_names.size() + 1>, protocol_names.size()> messages_{};
};

}  // namespace verbatim::protocols
