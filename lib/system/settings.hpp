#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "protocols/choices.hpp"

namespace verbatim::system {

enum class TransportKind { shm, verbs, tcp };

struct VerbsSettings {
  std::optional<std::string> device;
  std::optional<int> port;
  std::optional<int> gid_index;
  std::optional<int> partition_key;
  int service_level = 0;
  int traffic_class = 0;
  int timeout = 0;
  int retries = 0;
  int connect_seconds = 0;
  int ring_peers = 0;
  bool cache = true;
};

/// The `VERBATIM_` environment variables. An empty optional stands for `auto`.
struct Settings {
  std::optional<TransportKind> transport;
  std::optional<protocols::Protocol> protocol;
  std::optional<protocols::Scheme> scheme;
  bool stats = false;
  bool report_start = false;
  std::optional<std::chrono::milliseconds> report_hang;  ///< Empty for `off`.
  bool report_unreceived = false;
  bool check = false;
  std::optional<std::string> trace;  ///< Empty for `off`.
  bool adverts = true;
  bool kernel_copy = true;
  std::optional<std::size_t> eager_limit;
  std::optional<std::size_t> hybrid_limit;
  std::optional<std::size_t> split_from;
  std::size_t unexpected_budget = 0;
  std::size_t staging_budget = 0;
  std::size_t advert_budget = 0;
  bool task_farm = false;
  std::optional<std::string> tcp_interface;
  VerbsSettings verbs;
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
