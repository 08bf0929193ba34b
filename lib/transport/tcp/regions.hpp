// The memory that peers may read or write. Every address that comes from the wire is checked against it.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <unordered_map>

#include "protocols/transport.hpp"

namespace verbatim::transport::tcp {

class Regions {
 public:
  /// With no `access`, both kinds are allowed.
  protocols::RemoteKey add(protocols::PeerId peer, protocols::Range range, std::optional<protocols::Access> access) {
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
    return region.peer == peer && region.access.value_or(access) == access && std::ranges::all_of(ranges, is_inside);
  }

 private:
  struct Region {
    protocols::PeerId peer;
    protocols::Range range;
    std::optional<protocols::Access> access;
  };
  std::unordered_map<protocols::RemoteKey, Region> regions_;
  std::uint64_t last_key_ = 0;
};

}  // namespace verbatim::transport::tcp
