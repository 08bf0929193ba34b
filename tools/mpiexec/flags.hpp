// What each flag means.
#pragma once

#include <string>
#include <string_view>

#include "tools/mpiexec/options.hpp"

namespace verbatim::tools {

/// A flag as it was given, with the words that belong to it.
struct Use {
  Options& options;
  Program& program;
  std::string flag;
  Words values;
};

struct Flag {
  std::string_view spellings;  ///< Each is accepted with one dash or two.
  std::string_view values;
  std::string_view help;
  /// Null for the flag whose value is a file of more words.
  void (*apply)(Use&);
};

/// Throws if there is none, and names the nearest.
const Flag& find_flag(std::string_view word);
std::string usage();

}  // namespace verbatim::tools
