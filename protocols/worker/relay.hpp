// Reads, writes, atomics and flushes that travel in packets, and that the target's processor carries out. They serve
// wherever a transport cannot do it alone: memory that is not registered, or a kernel copy that has been forbidden.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "protocols/worker/client.hpp"
#include "protocols/worker/regions.hpp"

namespace verbatim::protocols {

/// One read or write. The two lists hold the same number of bytes, and no empty range.
struct RemoteAccess {
  std::span<const Range> local;
  std::span<const Range> remote;
  RegionKey key;
  void* device_registration = nullptr;  ///< As in a `Transfer`. The key must then be direct.
};

/// A word of a peer's `Region`.
struct RemoteWord {
  std::uintptr_t address;
  RemoteRegion region;
};

class Relay final : public Client, private Work {
 public:
  explicit Relay(Worker& worker);

  /// Each takes what fits one packet, and returns how many bytes that was. 0 means "try again after polling".
  std::size_t write(Connection& peer, const RemoteAccess& access, Completion& completion);
  std::size_t read(Connection& peer, const RemoteAccess& access, Completion& completion);
  void atomic(Connection& peer, const Atomic& atomic, const RemoteWord& word, std::uint64_t& result,
              Completion& completion);
  void flush(Connection& peer, Completion& completion);
  void complete_soon(Completion& completion);

  /// Whether the peer may have been sent a write or an atomic that it has yet to carry out.
  bool has_unconfirmed(const Connection& peer) const;
  bool is_idle() const { return requests_.size() == 0; }

 private:
  /// A packet that waits for its reply.
  struct Request {
    Request(Connection& to, Completion& ends) : peer(to), completion(ends), reply(to) {}
    Id id = Id::none;
    Connection& peer;
    Completion& completion;
    Expectation reply;
    std::vector<Range> destination;
    std::uint64_t confirms = 0;  ///< The writes that left before it.
  };
  struct Traffic {
    std::size_t requests = 0;
    std::uint64_t writes = 0;
    std::uint64_t confirmed_writes = 0;
  };

  Request& make_request(Connection& peer, Completion& completion);
  void on_packet(PeerId from, Kind kind, PacketBytes bytes) override;
  void on_access(Connection& peer, PacketBytes bytes);
  void on_reply(Connection& peer, PacketBytes bytes);
  std::uint64_t apply(PeerId from, const Atomic& atomic, std::uintptr_t address, Id region);
  bool can_wait_for(PeerId /*from*/) override { return is_idle(); }
  void advance() override;

  Worker& worker_;
  Pool<Request> requests_;
  std::unordered_map<PeerId, Traffic> traffic_;
  std::vector<Completion*> soon_complete_;
};

}  // namespace verbatim::protocols
