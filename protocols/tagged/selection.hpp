// Pure functions that choose the protocol of a message.
#pragma once

#include <cstddef>
#include <optional>

#include "protocols/tagged/choices.hpp"
#include "protocols/transfer/plan.hpp"

namespace verbatim::protocols {

/// The user's overrides. All ranks of a job have the same.
struct Preferences {
  std::optional<Protocol> protocol;
  ForcedScheme scheme;
};

struct SendFacts {
  std::size_t size = 0;
  bool contiguous = true;
  bool synchronous = false;
  bool has_advert = false;  ///< The receiver came first, and said so.
  bool has_credit = true;   ///< The receiver's budget for unexpected messages can hold it.
  bool has_staging = true;
};

Protocol select_protocol(const SendFacts& send, const Costs& costs, const Preferences& preferences);

/// The smallest receive that is worth an advert. `SIZE_MAX` if none is.
std::size_t smallest_advert(const Costs& costs, const Preferences& preferences);

}  // namespace verbatim::protocols
