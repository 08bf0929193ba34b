// The hints that change how a file is used, under the standard's names and ROMIO's.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "lib/objects/info.hpp"

namespace verbatim::io {

enum class Choice : std::uint64_t { automatic, enable, disable };

/// Rank 0's hold for all ranks. A size of 0 stands for the default, until the file fills that in.
struct CollectiveHints {
  std::size_t buffer_size = 0;
  std::size_t block_size = 0;
  std::size_t aggregators = 0;
  Choice for_reads = Choice::automatic;
  Choice for_writes = Choice::automatic;
};

struct IndependentHints {
  std::size_t read_buffer_size = 0;
  std::size_t write_buffer_size = 0;
  Choice sieving = Choice::automatic;
};

struct FileHints {
  /// Takes those that it knows. A bad value changes nothing, and with `warns` gets a line on standard error.
  void update(const objects::Hints& given, bool warns);
  /// Likewise for those that count only when a file is opened.
  void update_for_opening(const objects::Hints& given, bool warns);
  objects::Hints report() const;
  /// How many aggregators `cb_config_list` allows on a host.
  std::optional<int> aggregators_allowed_on(const std::string& host) const;

  CollectiveHints collective;
  IndependentHints independent;
  std::optional<mode_t> permissions;
  std::string config_list;
};

}  // namespace verbatim::io
