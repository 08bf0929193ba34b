// The statistics of messages, windows and files, for people and for programs.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "lib/objects/info.hpp"
#include "lib/runtime/job.hpp"

namespace verbatim::runtime {

/// The program's accesses, the part of them that took two phases, and the system calls that carried them out.
enum class FileEvent : std::uint8_t { read, write, two_phase_read, two_phase_write, disk_read, disk_write, disk_sync };
inline constexpr std::array<std::string_view, 7> file_event_names{
    "read", "write", "two_phase_read", "two_phase_write", "disk_read", "disk_write", "disk_sync"};

/// Any thread may count, without the rank's lock.
struct FileTraffic {
  struct Count {
    std::atomic<std::uint64_t> operations = 0;
    std::atomic<std::uint64_t> bytes = 0;
  };
  void add(FileEvent event, std::uint64_t bytes) {
    Count& count = counts[static_cast<std::size_t>(event)];
    count.operations.fetch_add(1, std::memory_order_relaxed);
    count.bytes.fetch_add(bytes, std::memory_order_relaxed);
  }
  void reset() {
    for (Count& count : counts) count.operations = count.bytes = 0;
  }

  std::array<Count, file_event_names.size()> counts;
};
/// That of the current job.
FileTraffic& file_traffic();

/// One number that a rank keeps about its files, or about what it sends through one transport.
struct Counter {
  enum class Unit : std::uint8_t { messages, operations, bytes, control_packets };

  /// "verbatim_sent_TRANSPORT_PROTOCOL_SCHEME", the same with "bytes" for "sent", or "verbatim_control_TRANSPORT_KIND".
  /// For windows, "verbatim_window_TRANSPORT_VERB" and "verbatim_window_bytes_TRANSPORT_VERB".
  /// For files, "verbatim_file_EVENT" and "verbatim_file_bytes_EVENT".
  std::string name() const;
  std::string description() const;
  std::uint64_t read(const Job& job) const;

  std::string_view transport;
  Unit unit = Unit::messages;
  protocols::Protocol protocol{};
  protocols::Scheme scheme{};
  std::size_t packet_kind = 0;
  std::optional<std::size_t> verb{};  ///< Set if it counts one-sided traffic.
  std::optional<std::size_t> file_event{};
};

/// All that any job can have, so that a tool can list them before one starts.
std::span<const Counter> counters();

/// Writes what `VERBATIM_STATS` promises to standard error.
void print_counters(const Job& job, int rank);

/// Sets a hint for each count of messages, operations or packets that is not 0.
void add_counters(const Job& job, objects::Hints& hints);

}  // namespace verbatim::runtime
