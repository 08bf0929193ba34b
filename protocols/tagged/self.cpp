#include "protocols/tagged/self.hpp"

#include <algorithm>

namespace verbatim::protocols {

namespace {

Scheme scheme_to_self(const Send& send) { return send.buffer.is_contiguous() ? Scheme::none : Scheme::direct; }

}  // namespace

void send_to_self(Peer& self, Send& send) {
  const std::size_t size = send.buffer.size();
  const Envelope envelope{Kind::eager, send.selector.context, send.selector.tag, send.source_rank};
  const Scheme scheme = scheme_to_self(send);
  Statistics& statistics = self.route.statistics;
  self.checksum = send.checksum;

  if (Receive* receive = self.match(envelope)) {
    statistics.count(Protocol::receiver, scheme, size);
    self.tell_of_message(*receive, envelope, size);
    return receive_from_self(self, *receive, send, Protocol::receiver);
  }
  Arrival& arrival = self.keep_unexpected(envelope, size);
  constexpr std::size_t largest_buffered = 64 << 10;
  const bool may_buffer = !send.synchronous && size <= largest_buffered;
  if (may_buffer && !self.connection.credit.covers(charge_for(size))) self.connection.credit.ask_for(charge_for(size));
  if (!may_buffer || !self.connection.credit.covers(charge_for(size))) {
    statistics.count(Protocol::sender, scheme, size);
    arrival.own_send = &send;
    arrival.is_over_budget = send.is_over_budget = may_buffer;
    return;
  }
  statistics.count(Protocol::eager, scheme, size);
  self.connection.credit.spend(charge_for(size));
  arrival.data = self.core.blocks.take(size);
  self.core.observers.pack(send, 0, {arrival.data.get(), size}, Via::memory);
  self.tell_sent(send, Protocol::eager, scheme);
  send.complete();
}

void receive_from_self(Peer& self, Receive& receive, Send& send, Protocol protocol) {
  const std::size_t size = std::min(send.buffer.size(), receive.buffer.size());
  receive.note_failure_of([&] {
    send.buffer.is_host_array() ? receive.buffer.unpack(0, {send.buffer.data(), size})
                                : datatype::copy(send.buffer.slice(0, size), receive.buffer);
  });
  self.tell_sent(send, protocol, scheme_to_self(send));
  self.core.observers.tell(&Observer::on_received, receive);
  receive.complete();
  send.complete();
}

void cancel_send_to_self(Peer& self, Send& send) {
  Core& core = self.core;
  Arrival* arrival =
      core.matcher.find_arrival(send.selector, [&](const Arrival& candidate) { return candidate.own_send == &send; });
  if (!arrival) return;
  core.matcher.forget(*arrival);
  core.arrivals.destroy(*arrival);
  core.finish_cancelled(send);
}

}  // namespace verbatim::protocols
