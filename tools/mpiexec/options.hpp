#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/system/topology.hpp"

namespace verbatim::tools {

using Environment = std::map<std::string, std::string>;
using Words = std::vector<std::string>;

/// One of the parts of the command line between colons.
struct Program {
  std::optional<int> ranks;
  std::optional<std::string> folder;
  Environment environment;
  /// The lists of hosts among its flags.
  Words host_lists;
  Words arguments;
};

/// Which host and which of its processors each rank gets.
struct Placement {
  /// Lists of hosts as they were given, and files of them.
  Words host_lists, host_files;
  /// So many on each host, or on each of its parts if there is a `spread`.
  std::optional<int> ranks_each;
  bool deals_to_hosts = false;
  /// The parts of a host that share its ranks, and whether the ranks are dealt to them in turn.
  std::optional<system::Level> spread;
  std::optional<bool> deals_to_parts;

  bool is_unbound = false;
  /// Without it, a rank gets an even share of the cores.
  std::optional<system::Level> bind_to;
  std::optional<int> cpus_per_rank;
  bool counts_hwthreads = false;
  system::CpuSet cpu_set;
  /// Whether any flag about processors was given.
  bool has_binding = false;
};

struct Options {
  std::vector<Program> programs;
  Environment environment;
  Placement placement;
  /// Folders to look in for a program before those of `PATH`.
  std::string path;
  /// Empty lets each program choose.
  std::string abi;
  /// Negative for none.
  int input_rank = 0;
  std::optional<std::string> output_folder;
  std::optional<int> timeout_seconds;
  /// Open MPI's parameters that mean nothing here.
  Words ignored;
  bool report_bindings = false;
  bool label = false;
  bool quiet = false;
  bool help = false;
  bool version = false;
  /// The command line, with the contents of any file that it names for programs.
  Words words;
};

/// Throws `std::runtime_error` with a message for the user.
Options parse_options(Words words);

}  // namespace verbatim::tools
