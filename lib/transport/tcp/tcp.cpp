// TCP: packets, reads and writes are frames on a connection, and the peer's processor serves the reads and writes.
#include "lib/transport/tcp/tcp.hpp"

#include <array>
#include <ctime>
#include <stdexcept>

#include "lib/system/agreement.hpp"
#include "lib/system/host_memory.hpp"
#include "lib/transport/heap_staging.hpp"
#include "lib/transport/tcp/dialer.hpp"
#include "lib/transport/tcp/interface.hpp"
#include "lib/transport/tcp/link.hpp"
#include "lib/transport/tcp/listener.hpp"

namespace verbatim::transport {
namespace {

using namespace protocols;
using namespace tcp;

constexpr Costs tcp_costs{.max_packet = max_packet,
                          .eager_limit = 64 << 10,
                          .min_gather_block = 1 << 10,
                          .min_remote_block = 1 << 10,
                          .segment = 256 << 10,
                          .max_transfer = max_transfer,
                          .has_rdma = false,
                          .patience = std::nullopt};

/// The links with one peer. There is one, unless both ranks called at once. Then each sends on the link that it
/// dialled, until all that the higher rank has sent has reached the other host. It closes its link at that point, and
/// moves to the lower rank's. To keep the order, the lower rank reads the old link dry before it reads its own.
struct Links {
  std::optional<Link> dialled;
  std::optional<Link> accepted;
  /// Null while the dialer carries the packets.
  Link* sending = nullptr;
};

class Tcp final : public Transport {
 public:
  Tcp(const system::Settings& settings, system::Launcher& launcher, const Address& address)
      : launcher_(launcher),
        self_{launcher.rank()},
        listener_(address, launcher.size(), context_.poller),
        dialer_(address, launcher, context_.poller),
        staging_(settings.staging_budget) {
    // The program keeps all the files that it was allowed.
    system::allow_more_descriptors(launcher.size() + listener_.most_callers());
    system::publish_value(launcher, card_key, listener_.card());
    launcher.barrier({});
  }

  std::string_view name() const override { return "tcp"; }
  std::string device() const override { return text_of(listener_.card().address); }
  const Costs& costs() const override { return tcp_costs; }

  std::byte* reserve_packet(PeerId to, std::size_t size) override {
    const bool has_room = unless_broken([&] {
      reserved_ = link_to(to);
      return reserved_ ? reserved_->has_room_for(size) : dialer_.has_room_for(to, size);
    });
    return has_room ? frame_.data() + sizeof(FrameHeader) : nullptr;
  }

  void send_packet(PeerId to, std::size_t size, Ordering /*ordering*/) override {
    new (frame_.data()) FrameHeader{FrameKind::packet, static_cast<std::uint32_t>(size)};
    const auto frame = std::span(frame_).first(sizeof(FrameHeader) + padded(size));
    unless_broken([&] { reserved_ ? reserved_->send(frame) : dialer_.send(to, frame); });
  }

  std::optional<Exposure> expose(PeerId peer, Range range, Access access) override {
    return Exposure{context_.regions.add(peer, range, {access == Access::read, access == Access::write})};
  }
  std::optional<Exposure> register_memory(Range range, AccessSet access) override {
    return access.adapter_atomics ? std::nullopt
                                  : std::optional(Exposure{context_.regions.add(any_peer, range, access)});
  }
  void withdraw(const Exposure& exposure) override { context_.regions.remove(exposure.key); }

  std::optional<Staging> acquire_staging(PeerId peer, std::size_t size) override {
    std::byte* data = staging_.acquire(size);
    if (!data) return std::nullopt;
    return Staging{data, size,
                   context_.regions.add(peer, {reinterpret_cast<std::uintptr_t>(data), size}, {true, true})};
  }
  void release_staging(const Staging& staging) override {
    context_.regions.remove(staging.key);
    staging_.release(staging);
  }

  std::size_t write(PeerId to, const Transfer& transfer) override { return begin(to, Access::write, transfer); }
  std::size_t read(PeerId from, const Transfer& transfer) override { return begin(from, Access::read, transfer); }

  bool poll(Events& events) override {
    // A rank that has only talked within its host should not pay a system call for each look.
    const bool is_thorough = ++polls_ % 64 == 0;
    if (!is_attentive_ && !is_thorough && !has_clock_ticked()) return false;
    return unless_broken([&] { return look(is_thorough, events); });
  }

  bool is_flushed() override {
    // The rank is finishing, and must not overlook a first caller.
    is_attentive_ = true;
    // Its peers are finishing too, and wait for its acknowledgements.
    if (!std::exchange(is_finishing_, true)) {
      for (const auto& [peer, links] : links_) acknowledge_now(links);
    }
    const auto has_arrived = [](const std::optional<Link>& link) { return !link || link->has_arrived(); };
    return dialer_.is_idle() && std::ranges::all_of(links_, [&](const auto& entry) {
             return has_arrived(entry.second.dialled) && has_arrived(entry.second.accepted);
           });
  }

  std::optional<int> begin_sleep() override {
    if (has_new_link_ || !context_.finished.empty()) return std::nullopt;
    return context_.poller.descriptor();
  }
  void end_sleep() override { polls_ = 63; }

  /// Whatever a peer sends interrupts this rank, so it need not ask.
  int interrupt_descriptor() const override { return context_.poller.descriptor(); }
  void clear_interrupts() override { end_sleep(); }

 private:
  /// For a program that outlives its peers, the first fault is reported, and from then on nothing moves.
  template <class Action, class Result = std::invoke_result_t<Action>>
  Result unless_broken(Action action) {
    try {
      if (!is_broken_) return action();
    } catch (const std::runtime_error& error) {
      if (!launcher_.on_fault) throw;
      is_broken_ = true;
      launcher_.on_fault(error.what());
    }
    return Result();
  }

  bool look(bool is_thorough, Events& events) {
    const auto ready = context_.poller.look();
    for (const Poller::Event& event : ready) handle(event, events);
    if (is_thorough) std::erase_if(doubled_, move_to_one_link);
    // It would wake an idle rank.
    if (has_new_link_ && dialer_.is_idle() && !listener_.has_callers()) context_.poller.clear_alarm();
    const bool found = std::exchange(has_new_link_, false) || !ready.empty() || !context_.finished.empty();
    for (const Token token : std::exchange(context_.finished, {})) events.on_transfer_done(token);
    return found;
  }

  /// This clock ticks every few milliseconds, and costs next to nothing. By it a rank that seldom polls looks each
  /// time.
  bool has_clock_ticked() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return std::exchange(last_tick_, now.tv_nsec) != now.tv_nsec;
  }

  void handle(const Poller::Event& event, Events& events) {
    const PeerId peer = event.source.peer;
    switch (event.source.kind) {
      case Source::Kind::alarm: answer_callers(); return dialer_.check_deadlines();
      case Source::Kind::listener: return answer_callers();
      case Source::Kind::call:
        if (auto stream = dialer_.advance(peer)) add_link({Source::Kind::dialled, peer}, std::move(*stream));
        return;
      case Source::Kind::dialled:
      case Source::Kind::accepted:
        serve(links_.at(peer), event, events);
        if (is_finishing_) acknowledge_now(links_.at(peer));
    }
  }

  static void acknowledge_now(const Links& links) {
    for (const std::optional<Link>* link : {&links.dialled, &links.accepted}) {
      if (*link) (*link)->acknowledge_now();
    }
  }

  static void serve(Links& links, const Poller::Event& event, Events& events) {
    const bool is_dialled = event.source.kind == Source::Kind::dialled;
    Link& link = is_dialled ? *links.dialled : *links.accepted;
    if (event.has_room) link.flush();
    if (!event.has_input || link.receive() == 0) {
      // The peer has moved from this link.
      if (link.has_ended() && &link != links.sending) link.close();
      return;
    }
    // All that the peer sent before it moved is on this host by the time that anything later has been read.
    if (is_dialled && links.accepted) links.accepted->catch_up(events);
    link.deliver(events);
  }

  void answer_callers() {
    listener_.answer([&](PeerId peer, system::Descriptor socket) {
      dialer_.cancel_unless_greeted(peer);
      add_link({Source::Kind::accepted, peer}, Stream(std::move(socket)));
    });
  }

  void add_link(Source source, Stream stream) {
    Links& links = links_[source.peer];
    const bool is_dialled = source.kind == Source::Kind::dialled;
    std::optional<Link>& link = is_dialled ? links.dialled : links.accepted;
    // The peer has missed its welcome, and would repeat packets that have been delivered.
    if (link) link->fail("something between the hosts has cut it");
    link.emplace(source, std::move(stream), context_);
    if (!links.sending && !dialer_.is_calling(source.peer)) links.sending = &*link;
    if (links.dialled && links.accepted && self_ > source.peer) doubled_.push_back(&links);
    is_attentive_ = has_new_link_ = true;
  }

  /// Returns false if it should be tried again later.
  static bool move_to_one_link(Links* links) {
    if (links->accepted->has_ended()) return true;
    if (links->dialled->awaits_answers() || !links->dialled->has_arrived()) return false;
    links->dialled->close();
    links->sending = &*links->accepted;
    return true;
  }

  /// Null while the peer is being called.
  Link* link_to(PeerId peer) {
    const Links& links = links_[peer];
    if (links.sending || dialer_.is_calling(peer)) return links.sending;
    // If the peer has called already, that connection will do.
    answer_callers();
    if (!links.sending) dialer_.call(peer);
    is_attentive_ = true;
    return links.sending;
  }

  std::size_t begin(PeerId peer, Access access, const Transfer& transfer) {
    return unless_broken([&] {
      Link* link = link_to(peer);
      return link ? link->begin(access, transfer, frame_.data()) : 0;
    });
  }

  system::Launcher& launcher_;
  PeerId self_;
  Link::Context context_;
  Listener listener_;
  Dialer dialer_;
  std::unordered_map<PeerId, Links> links_;
  /// Where this rank has yet to move to its peer's link.
  std::vector<Links*> doubled_;
  Link* reserved_ = nullptr;
  alignas(8) std::array<std::byte, sizeof(FrameHeader) + max_packet> frame_{};
  /// A link that is made outside `poll` may be what a send is waiting for.
  bool has_new_link_ = false;
  bool is_attentive_ = false;
  bool is_finishing_ = false;
  bool is_broken_ = false;
  unsigned polls_ = 0;
  long last_tick_ = 0;
  HeapStaging staging_;
};

}  // namespace

std::unique_ptr<Transport> open_tcp(const system::Settings& settings, system::Launcher& launcher) {
  const bool spans_hosts = std::ssize(system::ranks_on_this_host(launcher)) < launcher.size();
  return std::make_unique<Tcp>(settings, launcher, choose_address(settings.tcp_interface, spans_hosts));
}

}  // namespace verbatim::transport
