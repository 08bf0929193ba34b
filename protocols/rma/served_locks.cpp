#include "protocols/rma/served_locks.hpp"

#include "protocols/rma/window.hpp"

namespace verbatim::protocols::rma {

ServedLocks::~ServedLocks() { window_.worker.unschedule(*this); }

void ServedLocks::send(int to, LockPacket packet) {
  packet.header = window_.target(to).header(Kind::lock);
  window_.worker.connection(window_.peers[to]).send(bytes_of_packet(packet));
}

std::uint64_t ServedLocks::ask(LockRequest& request, bool barges) {
  asked_.try_emplace(++last_number_, &request, window_.worker.connection(request.owner().peer));
  send(request.owner().rank, {.number = last_number_,
                              .step = LockPacket::acquire,
                              .name = request.name(),
                              .mode = request.mode(),
                              .barges = barges});
  return last_number_;
}

void ServedLocks::release(const Target& owner, std::uint64_t number) {
  asked_.try_emplace(number, nullptr, window_.worker.connection(owner.peer));
  send(owner.rank, {.number = number, .step = LockPacket::release});
}

ServedLocks::Proxy::Proxy(ServedLocks& served, const LockPacket& asking)
    : locks(served), packet(asking), request(locks.window_.target(locks.window_.rank), asking.name, this) {}

void ServedLocks::Proxy::wake() {
  if (request.is_held() && --locks.waiting_ == 0) locks.window_.worker.unschedule(locks);
  locks.send(packet.header.rank, {.number = packet.number, .step = LockPacket::done});
}

void ServedLocks::on_packet(const LockPacket& packet) {
  const std::pair key(packet.header.rank, packet.number);
  if (packet.step == LockPacket::acquire) {
    expect(packet.name <= LockName::all && packet.mode <= LockMode::exclusive && !proxies_.contains(key),
           "a lock was asked for that does not exist");
    ++waiting_;
    window_.worker.schedule(*this);
    return proxies_.try_emplace(key, *this, packet)
        .first->second.request.acquire_for(key.first, packet.mode, packet.barges != 0);
  }
  if (packet.step == LockPacket::release) {
    const auto proxy = proxies_.find(key);
    expect(proxy != proxies_.end() && proxy->second.request.is_held(), "a lock was released that was not held");
    proxy->second.request.release();
    return void(proxies_.erase(proxy));
  }
  const auto asked = asked_.find(packet.number);
  expect(asked != asked_.end(), "a lock was granted that was not asked for");
  LockRequest* request = asked->second.request;
  if (packet.step == LockPacket::news) {
    // The owner has the request, and needs no more interrupts.
    asked->second.answer.reset();
    if (request) request->note_claims({packet.claims});
    return;
  }
  asked_.erase(asked);
  if (request) request->arrive_at(LockRequest::State::held);
}

void ServedLocks::advance() {
  window_.worker.schedule(*this);
  constexpr std::int64_t between_news = 10'000'000;
  const std::int64_t now = window_.worker.options().now();
  if (now < next_news_) return;
  next_news_ = now + between_news;
  for (auto& [key, proxy] : proxies_) {
    const std::uint64_t claims = proxy.request.last_seen_claims().word;
    if (proxy.request.is_held() || std::exchange(proxy.packet.claims, claims) == claims) continue;
    send(key.first, {.number = key.second, .claims = claims, .step = LockPacket::news});
  }
}

}  // namespace verbatim::protocols::rma
