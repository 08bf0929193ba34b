// Tells the observers what becomes of each message, and carries the checksums that one of them may set.
#include "protocols/engine.hpp"

namespace verbatim::protocols {

void Engine::prepare(Send& send) {
  for (Observer* observer : options_.observers) observer->on_send(send);
  if (wants_whole_copy(send)) use_whole_copy(send, Side::sender);
}

void Engine::prepare(Receive& receive) {
  for (Observer* observer : options_.observers) observer->on_receive(receive);
  if (wants_whole_copy(receive)) use_whole_copy(receive, Side::receiver);
}

void Engine::conclude(Receive& receive) {
  if (receive.whole) unpack_whole_copy(receive);
  for (Observer* observer : options_.observers) observer->on_received(receive);
}

void Engine::tell_sent(const Peer& peer, const Send& send, Protocol protocol, Scheme scheme) {
  for (Observer* observer : options_.observers) observer->on_sent(send, {peer.route->name(), protocol, scheme});
}

void Engine::tell_cancelled(const Operation& operation) {
  for (Observer* observer : options_.observers) observer->on_cancelled(operation);
}

void Engine::tell_transfer(const Operation& operation) {
  for (Observer* observer : options_.observers) observer->on_transfer(operation);
}

void Engine::pack_observed(const Operation& send, std::size_t at, std::span<std::byte> packed, Via via) {
  const std::int64_t began = options_.now();
  send.buffer.pack(at, packed);
  for (Observer* observer : options_.observers) observer->on_copy(send, Copy::pack, packed.size(), began);
  if (via == Via::packet) tell_transfer(send);
}

void Engine::unpack_observed(const Operation& receive, std::size_t at, std::span<const std::byte> packed, Via via) {
  if (via == Via::packet) tell_transfer(receive);
  const std::int64_t began = options_.now();
  receive.buffer.unpack(at, packed);
  for (Observer* observer : options_.observers) observer->on_copy(receive, Copy::unpack, packed.size(), began);
}

/// Returns false if the packet waits in the backlog, and so the envelope must wait too.
bool Engine::announce_checksum(Peer& peer, const Send& send) {
  peer.checksum_out = send.checksum;
  send_control(peer, ChecksumPacket{.checksum = send.checksum});
  return peer.backlog.empty();
}

}  // namespace verbatim::protocols
