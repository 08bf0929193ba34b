// Reads, writes and atomics, and the memory that peers may read and write.
#include <cstring>

#include "lib/transport/verbs/transport.hpp"

namespace verbatim::transport::verbs {
namespace {

using protocols::Transfer;

/// Ranges this close share one registration.
constexpr std::size_t widest_gap = 64U << 10U;
/// Fewer bytes than this are copied sooner than a registration is found for them.
constexpr std::size_t least_in_place = 2U << 10U;
constexpr std::size_t largest_copy = 64U << 10U;

/// The leading ranges of a list that lie close together.
struct Cluster {
  std::span<const Range> ranges;
  Range hull;
  std::size_t bytes = 0;
};

/// Without `bound`, the gaps decide where the cluster ends.
Cluster leading_cluster(std::span<const Range> ranges, const ibv_mr* bound) {
  std::uintptr_t low = ranges.front().address;
  std::uintptr_t high = low;
  std::size_t count = 0;
  std::size_t bytes = 0;
  for (const Range range : ranges) {
    const std::uintptr_t end = range.address + range.length;
    const bool belongs = bound != nullptr ? contains({address_of(bound->addr), bound->length}, range)
                                          : range.address <= high + widest_gap && end + widest_gap >= low;
    if (!belongs) break;
    low = std::min(low, range.address);
    high = std::max(high, end);
    bytes += range.length;
    ++count;
  }
  return {ranges.first(count), {low, high - low}, bytes};
}

/// Calls `visit` with the ranges that hold the first `bytes` of a list.
template <class Visit>
void for_leading(std::span<const Range> ranges, std::size_t bytes, Visit visit) {
  for (auto range = ranges.begin(); bytes > 0 && range != ranges.end(); ++range) {
    const std::size_t length = std::min(range->length, bytes);
    visit(Range{range->address, length});
    bytes -= length;
  }
}

}  // namespace

std::optional<protocols::Exposure> VerbsTransport::expose(PeerId /*peer*/, Range range, protocols::Access access) {
  if (range.length == 0) return std::nullopt;
  const Use use = access == protocols::Access::read ? Use::remote_read : Use::remote_write;
  RegistrationCache::Entry* entry = cache_.acquire(range, use, range.length);
  if (entry == nullptr) return std::nullopt;
  return protocols::Exposure{protocols::RemoteKey{entry->region->rkey}, entry};
}

/// It has no relaxed ordering, since its owner may poll its bytes.
std::optional<protocols::Exposure> VerbsTransport::register_memory(Range range, protocols::AccessSet access) {
  if (access.adapter_atomics && !device_.limits().has_atomics) return std::nullopt;
  unsigned flags = 0;
  if (access.read) flags |= IBV_ACCESS_REMOTE_READ;
  if (access.write) flags |= IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE;
  if (access.adapter_atomics) flags |= IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_ATOMIC;
  Owned<ibv_mr> region = device_.with_room([&] { return device_.try_register(range, flags); });
  if (!region) return std::nullopt;
  const protocols::RemoteKey key{region->rkey};
  regions_[key] = std::move(region);
  return protocols::Exposure{key};
}

std::optional<protocols::Exposure> VerbsTransport::register_device(Range range) {
  ibv_mr* region = gpu_registrations_.acquire(range);
  if (region == nullptr) return std::nullopt;
  return protocols::Exposure{protocols::RemoteKey{region->rkey}, region};
}

void VerbsTransport::withdraw(const protocols::Exposure& exposure) {
  if (gpu_registrations_.release(exposure.handle)) return;
  if (exposure.handle == nullptr) return void(regions_.erase(exposure.key));
  cache_.release(static_cast<RegistrationCache::Entry*>(exposure.handle));
}

std::optional<protocols::Staging> VerbsTransport::acquire_staging(PeerId /*peer*/, std::size_t size) {
  return staging_.acquire(size);
}

void VerbsTransport::release_staging(const protocols::Staging& staging) { staging_.release(staging); }

std::size_t VerbsTransport::write(PeerId to, const Transfer& transfer) {
  return start_transfer(to, transfer, IBV_WR_RDMA_WRITE);
}

std::size_t VerbsTransport::read(PeerId from, const Transfer& transfer) {
  return start_transfer(from, transfer, IBV_WR_RDMA_READ);
}

protocols::Posted VerbsTransport::atomic(PeerId peer, const protocols::Atomic& atomic, std::uintptr_t address,
                                         protocols::RemoteKey key, std::uint64_t& result, protocols::Token token) {
  if (!device_.limits().has_atomics) return protocols::Posted::refused;
  Connection& connection = connection_to(peer);
  SendBuffer* landing = connection.takes_work() && can_post(connection) ? take_send_buffer(connection) : nullptr;
  if (landing == nullptr) return protocols::Posted::retry;
  landing->next = std::exchange(connection.unsignalled_buffers, landing);
  Receipt& receipt = *free_receipts_.back();
  receipt.token = token;
  receipt.copy_from = landing->data;
  receipt.copy_to.push_back({address_of(&result), sizeof result});

  const bool adds = atomic.operation == protocols::Atomic::add;
  ibv_sge entry{address_of(landing->data), sizeof result, send_memory_.region->lkey};
  ibv_send_wr request{};
  request.opcode = adds ? IBV_WR_ATOMIC_FETCH_AND_ADD : IBV_WR_ATOMIC_CMP_AND_SWP;
  request.sg_list = &entry;
  request.num_sge = 1;
  request.wr.atomic = {address, adds ? atomic.operand : atomic.expected, atomic.operand,
                       static_cast<std::uint32_t>(key)};
  request.send_flags = IBV_SEND_SIGNALED;
  request.wr_id = sign(connection, 1);
  post(connection, request);
  return protocols::Posted::posted;
}

/// A write completes once the peer's adapter has it. Only a read of that host's memory pushes it over the bus.
protocols::Posted VerbsTransport::flush(PeerId peer, protocols::Token token) {
  const Connection& connection = *peers_[index_of(peer)];
  const Address* address = connection.address;
  if (address == nullptr) return protocols::Posted::done;
  // A peer that has polled our close packet has the writes before it too.
  if (connection.queue_pair == nullptr) {
    return connector_.is_draining(static_cast<int>(peer)) ? protocols::Posted::retry : protocols::Posted::done;
  }
  const Range local{address_of(&flushed_word_), sizeof flushed_word_};
  const Range remote{address->flush_address, sizeof flushed_word_};
  const Transfer transfer{{&local, 1}, {&remote, 1}, protocols::RemoteKey{address->flush_key}, token};
  return read(peer, transfer) > 0 ? protocols::Posted::posted : protocols::Posted::retry;
}

std::size_t VerbsTransport::start_transfer(PeerId peer, const Transfer& transfer, ibv_wr_opcode opcode) {
  Connection& connection = connection_to(peer);
  if (!connection.takes_work() || !can_post(connection)) return 0;
  const ChainRules rules{opcode, static_cast<std::uint32_t>(transfer.key), connection.send_queue.room()};
  Receipt& receipt = *free_receipts_.back();
  std::size_t bytes = chain_in_place(transfer, rules, receipt);
  if (bytes == 0 && transfer.device_registration == nullptr)
    bytes = chain_through_copy(connection, transfer, rules, receipt);
  if (bytes == 0) return 0;

  const std::span<ibv_send_wr> requests = chain_.requests();
  receipt.token = transfer.token;
  requests.back().send_flags = IBV_SEND_SIGNALED;
  requests.back().wr_id = sign(connection, requests.size());
  post(connection, requests.front());
  return bytes;
}

std::size_t VerbsTransport::chain_in_place(const Transfer& transfer, const ChainRules& rules, Receipt& receipt) {
  if (const auto* on_gpu = static_cast<const ibv_mr*>(transfer.device_registration))
    return chain_.build(transfer.local, on_gpu->lkey, transfer.remote, rules);
  const ibv_mr* region = staging_.region_of(transfer.local.front());
  const Cluster cluster = leading_cluster(transfer.local, region);
  if (region == nullptr) {
    if (cluster.bytes < least_in_place) return 0;
    const Use use = rules.opcode == IBV_WR_RDMA_READ ? Use::local_write : Use::local_read;
    receipt.registration = cache_.acquire(cluster.hull, use, cluster.bytes);
    if (receipt.registration == nullptr) return 0;
    region = receipt.registration->region.get();
  }
  return chain_.build(cluster.ranges, region->lkey, transfer.remote, rules);
}

std::size_t VerbsTransport::chain_through_copy(Connection& connection, const Transfer& transfer,
                                               const ChainRules& rules, Receipt& receipt) {
  std::size_t size = 0;
  for_leading(transfer.local, largest_copy, [&](Range range) { size += range.length; });

  // Staging memory may all be held for receivers that are not ready. Send buffers are smaller, but always come back.
  std::byte* copy = nullptr;
  const ibv_mr* region = send_memory_.region.get();
  if (size > buffer_size) receipt.staging = staging_.acquire(size);
  if (receipt.staging) {
    copy = receipt.staging->data;
    region = staging_.region_of({address_of(copy), size});
  } else if (SendBuffer* buffer = take_send_buffer(connection)) {
    buffer->next = std::exchange(connection.unsignalled_buffers, buffer);
    copy = buffer->data;
    size = std::min(size, buffer_size);
  } else {
    return 0;
  }

  const Range space{address_of(copy), size};
  const std::size_t bytes = chain_.build({&space, 1}, region->lkey, transfer.remote, rules);
  receipt.copy_from = copy;
  for_leading(transfer.local, bytes, [&](Range range) {
    if (rules.opcode == IBV_WR_RDMA_READ) return receipt.copy_to.push_back(range);
    std::memcpy(copy, reinterpret_cast<const void*>(range.address), range.length);
    copy += range.length;
  });
  counters_.copied_bytes += bytes;
  return bytes;
}

}  // namespace verbatim::transport::verbs
