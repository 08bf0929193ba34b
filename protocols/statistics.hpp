#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "protocols/choices.hpp"
#include "protocols/packets.hpp"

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
  /// For packets that carry none of the user's data.
  void count_control(Kind kind) { ++control_[static_cast<std::size_t>(kind)]; }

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
  std::uint64_t control_packets(Kind kind) const { return control_[static_cast<std::size_t>(kind)]; }

 private:
  std::array<std::array<Tally, scheme_names.size() + 1>, protocol_names.size()> messages_{};
  std::array<std::uint64_t, kind_names.size()> control_{};
};

}  // namespace verbatim::protocols
