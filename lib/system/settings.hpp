#pragma once

#include <array>
#include <bitset>
#include <chrono>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/system/algorithm_names.hpp"
#include "lib/system/udp.hpp"
#include "protocols/tagged/choices.hpp"

namespace verbatim::system {

enum class TransportKind { shm, verbs, tcp };

/// The special cases of shared memory. lib/transport/shm/tuning.cpp says which suit which processor.
struct ShmTuning {
  enum Case { cells, evict, evict_all, hold, rewind, stream, stream_always };
  static constexpr std::array<std::string_view, 7> names{"cells",  "evict",  "evict-all",    "hold",
                                                         "rewind", "stream", "stream-always"};

  std::bitset<names.size()> cases;

  bool has(Case wanted) const { return cases[wanted]; }
  /// As the setting spells it.
  std::string text() const;
};

struct VerbsSettings {
  std::optional<std::string> device;
  std::optional<int> port;
  std::optional<int> gid_index;
  std::optional<int> partition_key;
  int service_level = 0;
  std::optional<int> traffic_class;
  std::optional<bool> relaxed_ordering;
  int timeout = 0;
  int retries = 0;
  int connect_seconds = 0;
  std::optional<int> connections;
  int ring_peers = 0;
  bool cache = true;
  std::optional<std::size_t> cache_budget;
};

struct AggregatorSettings {
  std::optional<HostAndPort> address;  ///< Empty for `off`.
  std::string token;
  std::optional<std::chrono::milliseconds> deadline;
  std::optional<std::size_t> work;
};

/// Who carries out the requests that kernels post.
enum class QueueConsumer { thread, adapter };

struct CudaSettings {
  bool ipc = true;
  QueueConsumer consumer{};
  std::optional<std::string> memory_kinds;
};

/// The `VERBATIM_` environment variables. An empty optional stands for `auto`.
struct Settings {
  std::optional<TransportKind> transport;
  std::optional<protocols::Protocol> protocol;
  std::optional<protocols::Scheme> scheme;
  ForcedAlgorithms algorithms{};
  bool stats = false;
  bool report_start = false;
  std::optional<std::chrono::milliseconds> report_hang;  ///< Empty for `off`.
  bool report_unreceived = false;
  bool check = false;
  std::optional<std::string> trace;  ///< Empty for `off`.
  bool background = true;
  bool adverts = true;
  bool kernel_copy = true;
  std::optional<std::size_t> eager_limit;
  std::optional<std::size_t> hybrid_limit;
  std::optional<std::size_t> split_from;
  std::optional<ShmTuning> shm_tuning;
  std::size_t unexpected_budget = 0;
  std::size_t staging_budget = 0;
  std::size_t advert_budget = 0;
  std::size_t collective_budget = 0;
  bool task_farm = false;
  std::optional<std::string> tcp_interface;
  VerbsSettings verbs;
  AggregatorSettings aggregator;
  CudaSettings cuda;
  /// A line for each `VERBATIM_` name that is no setting. `Launcher::connect` prints them on one rank.
  std::vector<std::string> warnings;

  /// Throws `std::runtime_error`, naming the variable and its good values, if one is bad.
  static Settings from_environment();
  /// Likewise from "NAME=value" entries. With none, these are the defaults.
  static Settings from_entries(std::span<const std::string_view> entries);
};

/// One row of the table of settings.
struct SettingDeclaration {
  std::string_view name;
  std::string_view default_value;
  std::string_view help;
  std::string (*good_values)();
  /// Returns false if the text is not a good value.
  bool (*assign)(Settings& settings, std::string_view text);
  /// Its value, spelt in one way however it was typed.
  std::string (*show)(const Settings& settings);
  /// Whether all ranks of a job must have one value.
  bool must_agree;
};

std::span<const SettingDeclaration> setting_declarations();

}  // namespace verbatim::system
