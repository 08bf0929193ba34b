#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace verbatim::tools {

using Environment = std::map<std::string, std::string>;

/// One of the parts of the command line between colons.
struct Program {
  std::optional<int> ranks;
  std::optional<std::string> folder;
  Environment environment;
  std::vector<std::string> arguments;
};

enum class BindTo { share, core, hwthread, numa, package, none };

struct Options {
  std::vector<Program> programs;
  Environment environment;
  /// The number of ranks that a list of local hosts gives.
  std::optional<int> slots;
  /// The lists of hosts as they were given, joined by commas.
  std::string hosts;
  bool names_remote_host = false;
  std::optional<std::string> host_file;
  BindTo bind_to = BindTo::share;
  std::optional<int> cpus_per_rank;
  std::optional<int> timeout_seconds;
  bool report_bindings = false;
  bool label = false;
  bool help = false;
  bool version = false;
};

/// Throws `std::runtime_error` with a message for the user.
Options parse_options(std::span<char* const> words);
std::string usage();

}  // namespace verbatim::tools
