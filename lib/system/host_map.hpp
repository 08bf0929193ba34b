#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace verbatim::system {

/// Which host each rank is on, in space that follows the description and not the number of ranks.
class HostMap {
 public:
  /// Reads a `PMI_process_mapping` such as "(vector,(0,2,4),(2,1,8))": first host, hosts, ranks on each.
  static std::optional<HostMap> parse(std::string_view mapping);

  /// Places the next rank.
  void append(int host) { append(host, 1, 1); }
  /// A description of fewer ranks than the job has starts over, as launchers intend.
  int host_of(int rank) const;

 private:
  struct Block {
    std::int64_t first_rank;
    int first_host;
    int ranks_per_host;
  };

  void append(int first_host, int hosts, int ranks_per_host);

  std::vector<Block> blocks_;
  std::int64_t ranks_ = 0;
};

}  // namespace verbatim::system
