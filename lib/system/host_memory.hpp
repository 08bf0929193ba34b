// Memory that the ranks of one host share. It is a memfd, so it needs no room in /dev/shm and outlives no crash.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "lib/system/descriptor_offer.hpp"
#include "lib/system/launcher.hpp"
#include "lib/system/mapping.hpp"

namespace verbatim::system {

/// The ranks on this rank's host, in rising order.
std::vector<int> ranks_on_this_host(const Launcher& launcher);

/// It is needed only during start-up, and its mappings outlive it.
class HostMemory {
 public:
  /// All ranks of the job call this together. It takes one of the launcher's barriers, and nothing else here takes any.
  explicit HostMemory(Launcher& launcher);

  const std::vector<int>& ranks() const { return ranks_; }
  /// This rank's place among `ranks`.
  std::size_t own_index() const { return own_index_; }
  /// Whether this host's ranks outnumber the processors that their masks and their CPU quota let them use.
  bool is_crowded() const { return is_crowded_; }

  /// The host's ranks call this together, and get the same zeroed pages. Each rank's `introduce` has run by the time
  /// that any call returns.
  Mapping share(std::size_t size, const std::function<void(const Mapping&)>& introduce = nullptr);

 private:
  Mapping map_next(std::size_t size);
  void meet(const DescriptorOffer* offer);

  std::vector<int> ranks_;
  std::size_t own_index_;
  Descriptor file_;
  std::size_t end_ = 0;
  Mapping meeting_place_;
  std::uint32_t meetings_ = 0;
  bool is_crowded_ = false;
};

}  // namespace verbatim::system
