#pragma once

#include <optional>
#include <span>
#include <string>

#include "lib/system/udp.hpp"
#include "protocols/aggregation/scheduler.hpp"

namespace verbatim::tools {

struct SwitchOptions {
  /// If it is not empty, the only thing to do is to print it.
  std::string answer;
  bool wants_status = false;
  bool wants_json = false;
  system::HostAndPort address;
  std::size_t slots = 0;
  std::optional<std::string> interface;
  std::optional<aggregation::Token> token;
  aggregation::Scheduler scheduler = aggregation::share_by_gain;
};

/// Throws `std::runtime_error` with the cause and the remedy.
SwitchOptions parse_switch_options(std::span<char*> arguments);

}  // namespace verbatim::tools
