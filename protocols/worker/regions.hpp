// Memory that peers can reach. The worker records all of it, so that it can check an access that comes in a packet.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "datatype/buffer.hpp"
#include "protocols/worker/connection.hpp"
#include "protocols/worker/pool.hpp"

namespace verbatim::protocols {

using datatype::MemoryKind;

/// What a peer presents to reach some memory.
struct RegionKey {
  /// The transport cannot reach the memory, so each access goes in packets.
  static constexpr RemoteKey relayed{~std::uint64_t{0}};

  RemoteKey direct = relayed;
  Id region = Id::none;
};

class Regions;

/// Keeps memory reachable through one transport while it lives. It may be empty.
class Lease {
 public:
  Lease() = default;
  Lease(Lease&& other) noexcept : record_(std::exchange(other.record_, nullptr)) {}
  Lease& operator=(Lease&& other) noexcept {
    std::swap(record_, other.record_);
    return *this;
  }
  ~Lease() {
    if (record_) end();
  }

  explicit operator bool() const { return record_ != nullptr; }
  std::byte* data() const { return reinterpret_cast<std::byte*>(record_->range.address); }
  RegionKey key() const { return {record_->key, record_->id}; }
  /// For `Transfer::device_registration`.
  void* registration() const { return record_->exposure->handle; }

 private:
  friend class Regions;
  struct Record {
    Id id;
    Regions* regions;
    Transport* transport;
    PeerId peer;
    Range range;
    AccessSet access;
    RemoteKey key;
    std::optional<Exposure> exposure;
    std::optional<Staging> staging;
    MemoryKind kind = MemoryKind::host;
  };
  explicit Lease(Record& record) : record_(&record) {}
  void end();

  Record* record_ = nullptr;
};

/// What a peer needs to use a `Region`. It can travel in a packet.
struct RemoteRegion {
  Range range;
  RegionKey key;
  bool has_adapter_atomics = false;
};

/// Memory that every peer can reach while this lives.
class Region {
 public:
  /// The same for all peers that share a route.
  RemoteRegion describe_to(const Connection& peer) const;
  /// The key for all of them, which takes no connection. It finds nothing if the region lacks the route.
  RegionKey key_for(const Route& route) const;

 private:
  friend class Regions;
  struct Registration {
    const Route* route;
    Lease lease;
  };
  Range range_;
  bool wants_adapter_atomics_ = false;
  std::vector<Registration> registrations_;
};

class Regions {
 public:
  /// For one peer and one transfer. Empty if that is not possible now, or would cost more than copying.
  Lease expose(Connection& peer, Range range, Access access);
  /// Likewise for device memory, which both ranks can then read and write.
  Lease expose_device(Connection& peer, Range range);
  /// Memory of the transport's, which the peer can read and write. Empty if there is not enough now.
  Lease acquire_staging(Connection& peer, std::size_t size);
  /// Adds a route to a region. If its transport cannot register the memory, peers get there by packets.
  void add_route(Region& region, const Route& route, Range range, AccessSet access, MemoryKind kind = MemoryKind::host);

  /// Throws unless the peer has that right over the range.
  MemoryKind check(PeerId peer, Id region, Range range, bool AccessSet::* right);

 private:
  friend class Lease;
  Lease::Record& record(Transport* transport, PeerId peer, Range range, AccessSet access, RemoteKey key);

  Pool<Lease::Record> records_;
};

}  // namespace verbatim::protocols
