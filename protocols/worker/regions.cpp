#include "protocols/worker/regions.hpp"

#include <algorithm>

namespace verbatim::protocols {

void Lease::end() {
  if (record_->exposure) record_->transport->withdraw(*record_->exposure);
  if (record_->staging) record_->transport->release_staging(*record_->staging);
  record_->regions->records_.destroy(*record_);
}

RegionKey Region::key_for(const Route& route) const {
  const auto found = std::ranges::find(registrations_, &route, &Registration::route);
  return found == registrations_.end() ? RegionKey{} : found->lease.key();
}

RemoteRegion Region::describe_to(const Connection& peer) const {
  const RegionKey key = key_for(peer.route);
  return {range_, key, wants_adapter_atomics_ && key.direct != RegionKey::relayed};
}

Lease::Record& Regions::record(Transport* transport, PeerId peer, Range range, AccessSet access, RemoteKey key) {
  return records_.make(Lease::Record{Id::none, this, transport, peer, range, access, key, {}, {}});
}

Lease Regions::expose(Connection& peer, Range range, Access access) {
  const std::optional<Exposure> exposure = peer.transport().expose(peer.id, range, access);
  if (!exposure) return {};
  const AccessSet rights{.read = access == Access::read, .write = access == Access::write};
  Lease::Record& made = record(&peer.transport(), peer.id, range, rights, exposure->key);
  made.exposure = exposure;
  return Lease(made);
}

Lease Regions::expose_device(Connection& peer, Range range) {
  const std::optional<Exposure> exposure = peer.transport().register_device(range);
  if (!exposure) return {};
  Lease::Record& made = record(&peer.transport(), peer.id, range, {.read = true, .write = true}, exposure->key);
  made.exposure = exposure;
  made.kind = MemoryKind::device;
  return Lease(made);
}

Lease Regions::acquire_staging(Connection& peer, std::size_t size) {
  const std::optional<Staging> staging = peer.transport().acquire_staging(peer.id, size);
  if (!staging) return {};
  const Range range{reinterpret_cast<std::uintptr_t>(staging->data), size};
  Lease::Record& made = record(&peer.transport(), peer.id, range, {.read = true, .write = true}, staging->key);
  made.staging = staging;
  return Lease(made);
}

void Regions::add_route(Region& region, const Route& route, Range range, AccessSet access, MemoryKind kind) {
  std::optional<Exposure> exposure;
  if (route.transport && range.length > 0) {
    exposure = kind == MemoryKind::host ? route.transport->register_memory(range, access)
                                        : route.transport->register_device(range);
  }
  Lease::Record& made = record(route.transport, any_peer, range, access, exposure ? exposure->key : RegionKey::relayed);
  made.exposure = exposure;
  made.kind = kind;
  region.range_ = range;
  region.wants_adapter_atomics_ = access.adapter_atomics;
  region.registrations_.push_back({&route, Lease(made)});
}

MemoryKind Regions::check(PeerId peer, Id region, Range range, bool AccessSet::* right) {
  const Lease::Record* found = records_.find(region);
  expect(found && (found->peer == peer || found->peer == any_peer) && found->access.*right,
         "memory was reached with a key that does not allow it");
  const std::size_t offset = range.address - found->range.address;
  expect(offset <= found->range.length && range.length <= found->range.length - offset,
         "memory was reached out of bounds");
  return found->kind;
}

}  // namespace verbatim::protocols
