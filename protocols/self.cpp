// Messages to oneself, which are copied from layout to layout.
#include <algorithm>

#include "protocols/engine.hpp"

namespace verbatim::protocols {

void Engine::send_to_self(Peer& self, Send& send) {
  const std::size_t size = send.buffer.size();
  const Envelope envelope{Kind::eager, send.selector.context, send.selector.tag, send.source_rank};
  const Scheme scheme = send.buffer.is_contiguous() ? Scheme::none : Scheme::direct;
  Statistics& statistics = self.route->statistics;

  if (Receive* receive = match(self, envelope)) {
    statistics.count(Protocol::receiver, scheme, size);
    receive->message = {send.source_rank, send.selector.tag, size};
    return receive_from_self(*receive, send);
  }
  Arrival& arrival = keep_unexpected(self, envelope, size);
  constexpr std::size_t largest_buffered = 64 << 10;
  if (send.synchronous || size > largest_buffered || self.credit < charge_for(size)) {
    statistics.count(Protocol::sender, scheme, size);
    arrival.own_send = &send;
    return;
  }
  statistics.count(Protocol::eager, scheme, size);
  self.credit -= charge_for(size);
  arrival.data = blocks_.take(size);
  send.buffer.pack(0, {arrival.data.get(), size});
  send.done = true;
}

void Engine::receive_from_self(Receive& receive, Send& send) {
  datatype::copy(send.buffer.slice(0, std::min(send.buffer.size(), receive.buffer.size())), receive.buffer);
  if (receive.whole) unpack_whole_copy(receive);
  receive.done = send.done = true;
}

}  // namespace verbatim::protocols
