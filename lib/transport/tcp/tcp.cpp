// TCP: packets, reads and writes are frames on a connection, and the peer's processor serves the reads and writes.
#include "lib/transport/tcp/tcp.hpp"

#include <sys/epoll.h>

#include <array>
#include <cstring>
#include <list>
#include <system_error>

#include "lib/transport/heap_staging.hpp"
#include "lib/transport/tcp/ranges.hpp"
#include "lib/transport/tcp/regions.hpp"
#include "lib/transport/tcp/stream.hpp"
#include "lib/transport/tcp/switchboard.hpp"
#include "protocols/packets.hpp"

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
                          .one_sided = false,
                          .patience = std::nullopt};

static_assert(sizeof(AccessHeader) + max_transfer_ranges * sizeof(Range) <= max_packet);

/// A connection. A rank sends on the first that it has with a peer, so if both call at once they use one each.
struct Link {
  struct Read {
    std::vector<Range> ranges;
    std::size_t length;
    Token token;
  };
  PeerId peer;
  Stream stream;
  std::deque<Read> reads{};
  std::optional<Token> landing{};  ///< The read whose answer is arriving.
  bool waits_for_room = false;
  bool has_ended = false;
};

class Tcp final : public Transport {
 public:
  Tcp(const system::Settings& settings, system::Launcher& launcher)
      : switchboard_(settings, launcher), events_(epoll_create1(EPOLL_CLOEXEC)), staging_(settings.staging_budget) {
    watch(events_.get(), EPOLL_CTL_ADD, switchboard_.descriptor(), EPOLLIN);
  }

  std::string_view name() const override { return "tcp"; }
  std::string device() const override { return switchboard_.address(); }
  const Costs& costs() const override { return tcp_costs; }

  std::byte* reserve_packet(PeerId to, std::size_t size) override {
    reserved_ = link_to(to);
    if (!reserved_) return nullptr;
    if (reserved_->stream.has_room_for(size)) return frame_.data() + sizeof(FrameHeader);
    wait_for_room(*reserved_, true);
    return nullptr;
  }

  void send_packet(PeerId /*to*/, std::size_t size, Ordering /*ordering*/) override {
    new (frame_.data()) FrameHeader{FrameKind::packet, static_cast<std::uint32_t>(size)};
    send(*reserved_, std::span(frame_).first(sizeof(FrameHeader) + padded(size)));
  }

  std::optional<Exposure> expose(PeerId peer, Range range, Access access) override {
    return Exposure{regions_.add(peer, range, access)};
  }
  void withdraw(const Exposure& exposure) override { regions_.remove(exposure.key); }

  std::optional<Staging> acquire_staging(PeerId peer, std::size_t size) override {
    std::byte* data = staging_.acquire(size);
    if (!data) return std::nullopt;
    return Staging{data, size, regions_.add(peer, {reinterpret_cast<std::uintptr_t>(data), size}, std::nullopt)};
  }
  void release_staging(const Staging& staging) override {
    regions_.remove(staging.key);
    staging_.release(staging);
  }

  std::size_t write(PeerId to, const Transfer& transfer) override { return begin(to, FrameKind::write, transfer); }
  std::size_t read(PeerId from, const Transfer& transfer) override { return begin(from, FrameKind::read, transfer); }

  bool poll(Events& events) override {
    // A rank that has only talked within its host should not pay a system call for each look.
    const bool is_thorough = ++polls_ % 64 == 0;
    if (!is_attentive_ && !is_thorough) return false;
    if (is_thorough && switchboard_.has_callers()) answer_callers();
    std::array<epoll_event, 32> ready;
    const int count = epoll_wait(events_.get(), ready.data(), ready.size(), 0);
    for (const epoll_event& event : std::span(ready).first(std::max(count, 0))) {
      if (auto* link = static_cast<Link*>(event.data.ptr)) {
        on(*link, [&] { serve(*link, event.events, events); });
      } else {
        answer_callers();
      }
    }
    const bool found = count > 0 || !finished_.empty();
    for (const Token token : std::exchange(finished_, {})) events.on_transfer_done(token);
    return found;
  }

  bool is_flushed() override {
    // The rank is finishing, and must not overlook a first caller.
    is_attentive_ = true;
    return std::ranges::all_of(links_, [](const Link& link) { return link.has_ended || link.stream.has_arrived(); });
  }

  std::optional<int> begin_sleep() override { return finished_.empty() ? std::optional(events_.get()) : std::nullopt; }
  void end_sleep() override { polls_ = 63; }

 private:
  void answer_callers() {
    switchboard_.answer([&](PeerId peer, system::Descriptor socket) { add_link(peer, std::move(socket)); });
  }

  Link* link_to(PeerId peer) {
    if (const auto found = sending_on_.find(peer); found != sending_on_.end()) return found->second;
    system::Descriptor socket = switchboard_.call(peer);
    return socket ? &add_link(peer, std::move(socket)) : nullptr;
  }

  Link& add_link(PeerId peer, system::Descriptor socket) {
    Link& link = links_.emplace_back(Link{peer, Stream(std::move(socket))});
    watch(events_.get(), EPOLL_CTL_ADD, link.stream.descriptor(), EPOLLIN, &link);
    sending_on_.emplace(peer, &link);
    is_attentive_ = true;
    return link;
  }

  /// Names the peer in any failure of its socket.
  static void on(const Link& link, auto action) {
    try {
      action();
    } catch (const std::system_error& error) {
      fail(link, error.what());
    }
  }

  [[noreturn]] static void fail(const Link& link, const std::string& cause) {
    throw std::runtime_error("on the TCP connection with rank " + std::to_string(index_of(link.peer)) + ", " + cause +
                             ". Check that the rank is alive, and runs the same version of Verbatim");
  }

  void wait_for_room(Link& link, bool waits) {
    if (link.has_ended) fail(link, "it has left the job");
    if (std::exchange(link.waits_for_room, waits) == waits) return;
    watch(events_.get(), EPOLL_CTL_MOD, link.stream.descriptor(), waits ? EPOLLIN | EPOLLOUT : EPOLLIN, &link);
  }

  void send(Link& link, std::span<const std::byte> head, std::span<const Range> body = {},
            std::optional<Token> token = {}) {
    on(link, [&] {
      if (!link.stream.send(head, body, token)) return wait_for_room(link, true);
      if (token) finished_.push_back(*token);
    });
  }

  std::size_t begin(PeerId peer, FrameKind kind, const Transfer& transfer) {
    Link* link = link_to(peer);
    if (!link || !link->stream.is_flushed()) return 0;
    const std::size_t length = std::min(total_length(transfer.local), max_transfer);
    std::vector<Range> local = leading(transfer.local, length);
    const std::vector<Range> remote = leading(transfer.remote, length);
    new (frame_.data()) AccessHeader{{kind, static_cast<std::uint32_t>(length)}, transfer.key, remote.size()};
    const std::byte* end = std::ranges::copy(std::as_bytes(std::span(remote)), &frame_[sizeof(AccessHeader)]).out;
    const std::span<const std::byte> head(frame_.data(), end);
    if (kind == FrameKind::write) {
      send(*link, head, local, transfer.token);
    } else {
      link->reads.push_back({std::move(local), length, transfer.token});
      send(*link, head);
    }
    return length;
  }

  void serve(Link& link, std::uint32_t readiness, Events& events) {
    if (readiness & EPOLLOUT) {
      link.stream.flush(finished_);
      wait_for_room(link, !link.stream.is_flushed());
    }
    if (readiness == EPOLLOUT) return;
    if (link.stream.fill()) {
      while (take_frame(link, events)) {
      }
      return;
    }
    // Between frames, this is how a peer finishes. If it has died instead, the launcher ends the job.
    if (link.stream.is_diverted() || !link.stream.buffered().empty() || !link.reads.empty())
      fail(link, "it left in mid-message");
    watch(events_.get(), EPOLL_CTL_DEL, link.stream.descriptor(), 0);
    link.has_ended = true;
  }

  /// Returns false if the next frame is not all here.
  bool take_frame(Link& link, Events& events) {
    Stream& stream = link.stream;
    if (stream.is_diverted()) return false;
    if (link.landing) finished_.push_back(*std::exchange(link.landing, std::nullopt));
    const std::span<const std::byte> bytes = stream.buffered();
    if (bytes.size() < sizeof(FrameHeader)) return false;
    const auto frame = read_header<FrameHeader>(bytes);

    switch (frame.kind) {
      case FrameKind::packet:
        if (frame.length > max_packet) fail(link, "a packet is too long");
        if (bytes.size() < sizeof frame + padded(frame.length)) return false;
        stream.consume(sizeof frame + padded(frame.length));
        events.on_packet(link.peer, bytes.subspan(sizeof frame, frame.length));
        return true;
      case FrameKind::answer:
        if (link.reads.empty() || link.reads.front().length != frame.length) fail(link, "an answer fits no read");
        stream.consume(sizeof frame);
        stream.divert(std::move(link.reads.front().ranges));
        link.landing = link.reads.front().token;
        link.reads.pop_front();
        return true;
      case FrameKind::write:
      case FrameKind::read: return take_access(link, bytes);
    }
    fail(link, "a frame is of no known kind");
  }

  /// Serves a read or a write. Returns false if its list of ranges is not all here.
  bool take_access(Link& link, std::span<const std::byte> bytes) {
    if (bytes.size() < sizeof(AccessHeader)) return false;
    const auto header = read_header<AccessHeader>(bytes);
    if (header.ranges == 0 || header.ranges > max_transfer_ranges) fail(link, "a list of ranges is empty or too long");
    const std::size_t list_size = header.ranges * sizeof(Range);
    if (bytes.size() < sizeof header + list_size) return false;
    std::vector<Range> ranges(header.ranges);
    std::memcpy(ranges.data(), &bytes[sizeof header], list_size);
    link.stream.consume(sizeof header + list_size);

    const Access access = header.frame.kind == FrameKind::write ? Access::write : Access::read;
    if (!regions_.allows(link.peer, header.key, ranges, access))
      fail(link, "it reached for memory that is not open to it");
    if (total_length(ranges) != header.frame.length) fail(link, "a list of ranges does not fit its length");
    if (access == Access::write) {
      link.stream.divert(std::move(ranges));
    } else {
      const FrameHeader answer{FrameKind::answer, header.frame.length};
      send(link, std::as_bytes(std::span(&answer, 1)), ranges);
    }
    return true;
  }

  Switchboard switchboard_;
  system::Descriptor events_;
  std::list<Link> links_;
  std::unordered_map<PeerId, Link*> sending_on_;
  Link* reserved_ = nullptr;
  alignas(8) std::array<std::byte, sizeof(FrameHeader) + max_packet> frame_{};
  std::vector<Token> finished_;
  bool is_attentive_ = false;
  unsigned polls_ = 0;
  Regions regions_;
  HeapStaging staging_;
};

}  // namespace

std::unique_ptr<Transport> open_tcp(const system::Settings& settings, system::Launcher& launcher) {
  return std::make_unique<Tcp>(settings, launcher);
}

}  // namespace verbatim::transport
