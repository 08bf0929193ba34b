#include "protocols/worker/connection.hpp"

#include <algorithm>

#include "protocols/worker/worker.hpp"

namespace verbatim::protocols {

Expectation::Expectation(Connection& connection) : connection_(connection) {
  connection.patience_ = 0;
  if (connection.expectations_++ == 0) connection.worker.begin_awaiting(connection);
}

Expectation::~Expectation() {
  if (--connection_.expectations_ == 0) connection_.worker.end_awaiting(connection_);
}

/// An interrupt takes tens of microseconds from the peer's program, which should be a small part of any wait for it.
void Connection::interrupt_if_slow(std::int64_t now) {
  constexpr std::int64_t shortest = 1'000'000, longest = 1'000'000'000;
  if (patience_ > 0 && now < next_interrupt_) return;
  if (patience_ > 0) transport().interrupt(id);
  patience_ = std::clamp(2 * patience_, shortest, longest);
  next_interrupt_ = now + patience_;
}

bool Connection::try_send(PacketBytes header, PacketBytes body, Ordering ordering) {
  const std::size_t size = header.size() + body.size();
  std::byte* space = transport().reserve_packet(id, size);
  if (!space) return false;
  std::ranges::copy(body, std::ranges::copy(header, space).out);
  transport().send_packet(id, size, ordering);
  return true;
}

void Connection::send(PacketBytes header, PacketBytes body, Ordering ordering) {
  ++route.control_packets[static_cast<std::size_t>(read_header<Kind>(header))];
  if (backlog_.empty() && try_send(header, body, ordering)) return;
  std::vector<std::byte> packet(header.size() + body.size());
  std::ranges::copy(body, std::ranges::copy(header, packet.begin()).out);
  defer({std::move(packet), ordering});
}

void Connection::post_in_order(std::function<bool()> attempt) {
  if (!backlog_.empty() || !attempt()) defer({.packet = {}, .attempt = std::move(attempt)});
}

void Connection::complete_after_backlog(Completion& completion) {
  if (backlog_.empty()) return completion.complete();
  post_in_order([&completion] {
    completion.complete();
    return true;
  });
}

void Connection::defer(Deferred deferred) {
  backlog_.push_back(std::move(deferred));
  if (!room_) room_.emplace(*this);
  worker.schedule(*this);
}

void Connection::flush_backlog() {
  if (backlog_.empty()) return;
  for (; !backlog_.empty(); backlog_.pop_front()) {
    const Deferred& deferred = backlog_.front();
    if (!(deferred.attempt ? deferred.attempt() : try_send(deferred.packet, {}, deferred.ordering))) return;
    worker.note_progress();
  }
  room_.reset();
  worker.unschedule(*this);
}

void Connection::advance() {
  flush_backlog();
  if (has_backlog()) worker.schedule(*this);
}

}  // namespace verbatim::protocols
