// The statistics of messages and windows, for people and for programs.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "lib/objects/info.hpp"
#include "lib/runtime/job.hpp"

namespace verbatim::runtime {

/// One number that a rank keeps about what it sends through one transport.
struct Counter {
  enum class Unit : std::uint8_t { messages, operations, bytes, control_packets };

  /// "verbatim_sent_TRANSPORT_PROTOCOL_SCHEME", the same with "bytes" for "sent", or "verbatim_control_TRANSPORT_KIND".
  /// For windows, "verbatim_window_TRANSPORT_VERB" and "verbatim_window_bytes_TRANSPORT_VERB".
  std::string name() const;
  std::string description() const;
  std::uint64_t read(const Job& job) const;

  std::string_view transport;
  Unit unit = Unit::messages;
  protocols::Protocol protocol{};
  protocols::Scheme scheme{};
  std::size_t packet_kind = 0;
  std::optional<std::size_t> verb{};  ///< Set if it counts one-sided traffic.
};

/// All that any job can have, so that a tool can list them before one starts.
std::span<const Counter> counters();

/// Writes what `VERBATIM_STATS` promises to standard error.
void print_counters(const Job& job, int rank);

/// Sets a hint for each count of messages, operations or packets that is not 0.
void add_counters(const Job& job, objects::Hints& hints);

}  // namespace verbatim::runtime
