// Makes connections. A call lasts from the first dial until the peer's welcome.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "lib/system/launcher.hpp"
#include "lib/transport/tcp/poller.hpp"
#include "lib/transport/tcp/stream.hpp"
#include "lib/transport/tcp/wire.hpp"

namespace verbatim::transport::tcp {

/// Packets follow the greeting at once, so that a first send need not wait for its receiver. But the peer drops a
/// caller whose greeting comes late. So they are kept until the welcome, and sent again on a new connection if need be.
class Dialer {
 public:
  /// Its events have the kinds `call` and `alarm`.
  Dialer(const Address& own_address, system::Launcher& launcher, Poller& poller);

  bool is_idle() const { return calls_.empty(); }
  bool is_calling(PeerId peer) const { return calls_.contains(peer); }
  void call(PeerId peer);
  /// Gives up any call that the peer cannot have heard of yet.
  void cancel_unless_greeted(PeerId peer);

  /// If not, an event comes when there may be.
  bool has_room_for(PeerId peer, std::size_t size);
  void send(PeerId peer, std::span<const std::byte> frame);

  /// Deals with an event of a call. Returns its stream, which is still watched, once the peer has welcomed it.
  std::optional<Stream> advance(PeerId peer);
  /// Throws if a host has been silent for too long.
  void check_deadlines();

 private:
  struct Call {
    PeerId peer;
    Address address;
    /// The greeting, and every frame since.
    std::vector<std::byte> unconfirmed;
    std::optional<Stream> stream{};
    std::int64_t dialled_at = 0;
    int drops = 0;
    bool is_connected = false;
    bool has_greeted = false;
  };
  void dial(Call& call);
  void redial(Call& call);
  void greet_once_connected(Call& call, int milliseconds);
  void write(Call& call, std::span<const std::byte> bytes);
  void wait_for_room(const Call& call, bool waits);
  [[noreturn]] void fail(const Call& call, const std::string& cause) const;

  Address own_address_;
  system::Launcher& launcher_;
  Poller& poller_;
  std::unordered_map<PeerId, Call> calls_;
};

}  // namespace verbatim::transport::tcp
