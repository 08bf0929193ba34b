// The memory that peers may read or write. Every address that comes from the wire is checked against it.
#pragma once

#include <algorithm>
#include <span>
#include <unordered_map>

#include "protocols/worker/transport.hpp"

namespace verbatim::transport::tcp {

class Regions {
 public:
  /// The peer may be `any_peer`.
  protocols::RemoteKey add(protocols::PeerId peer, protocols::Range range, protocols::AccessSet access) {
    const protocols::RemoteKey key{++last_key_};
    regions_[key] = {peer, range, access};
    return key;
  }
  void remove(protocols::RemoteKey key) { regions_.erase(key); }

  bool allows(protocols::PeerId peer, protocols::RemoteKey key, std::span<const protocols::Range> ranges,
              protocols::Access access) const {
    const auto found = regions_.find(key);
    if (found == regions_.end()) return false;
    const Region& region = found->second;
    const auto is_inside = [&](protocols::Range wanted) {
      const std::size_t offset = wanted.address - region.range.address;
      return offset <= region.range.length && wanted.length <= region.range.length - offset;
    };
    return (region.peer == peer || region.peer == protocols::any_peer) &&
           (access == protocols::Access::read ? region.access.read : region.access.write) &&
           std::ranges::all_of(ranges, is_inside);
  }

 private:
  struct Region {
    protocols::PeerId peer;
    protocols::Range range;
    protocols::AccessSet access;
  };
  std::unordered_map<protocols::RemoteKey, Region> regions_;
  std::uint64_t last_key_ = 0;
};

}  // namespace verbatim::transport::tcp
