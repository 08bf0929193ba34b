// Messages to oneself, which are copied from layout to layout.
#include <algorithm>

#include "protocols/engine.hpp"

namespace verbatim::protocols {
namespace {

Scheme scheme_to_self(const Send& send) { return send.buffer.is_contiguous() ? Scheme::none : Scheme::direct; }

}  // namespace

void Engine::send_to_self(Peer& self, Send& send) {
  const std::size_t size = send.buffer.size();
  const Envelope envelope{Kind::eager, send.selector.context, send.selector.tag, send.source_rank};
  const Scheme scheme = scheme_to_self(send);
  Statistics& statistics = self.route->statistics;

  if (Receive* receive = match(self, envelope)) {
    statistics.count(Protocol::receiver, scheme, size);
    receive->message = {send.source_rank, send.selector.tag, size};
    receive->checksum = send.checksum;
    return receive_from_self(*receive, send, Protocol::receiver);
  }
  Arrival& arrival = keep_unexpected(self, envelope, size);
  arrival.checksum = send.checksum;
  constexpr std::size_t largest_buffered = 64 << 10;
  if (send.synchronous || size > largest_buffered || self.credit < charge_for(size)) {
    statistics.count(Protocol::sender, scheme, size);
    arrival.own_send = &send;
    return;
  }
  statistics.count(Protocol::eager, scheme, size);
  self.credit -= charge_for(size);
  arrival.data = blocks_.take(size);
  pack(send, 0, {arrival.data.get(), size}, Via::memory);
  if (is_observed_) tell_sent(self, send, Protocol::eager, scheme);
  send.done = true;
}

void Engine::receive_from_self(Receive& receive, Send& send, Protocol protocol) {
  datatype::copy(send.buffer.slice(0, std::min(send.buffer.size(), receive.buffer.size())), receive.buffer);
  if (has_extra_steps_) {
    tell_sent(peer_of(options_.self), send, protocol, scheme_to_self(send));
    conclude(receive);
  }
  receive.done = send.done = true;
}

}  // namespace verbatim::protocols
