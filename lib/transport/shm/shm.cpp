// Shared memory: packets go through rings, and the kernel copy serves as the one-sided read and write.
#include "lib/transport/shm/shm.hpp"

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <string>
#include <utility>
#include <vector>

#include "lib/system/errors.hpp"
#include "lib/system/host_memory.hpp"
#include "lib/transport/heap_staging.hpp"
#include "lib/transport/shm/kernel_copy.hpp"
#include "lib/transport/shm/segment.hpp"
#include "lib/transport/shm/streaming.hpp"

namespace verbatim::transport {
namespace {

using namespace protocols;
using namespace shm;

Costs costs_for(const Segment& segment) {
  const RingShape ring = segment.ring_shape();
  Costs costs;
  costs.max_packet = segment.max_packet();
  costs.min_fragment = 8 << 10;
  // Up to here a send finishes in the ring, so there is nothing for the hybrid protocol to add.
  costs.eager_limit = std::min<std::size_t>(ring.bytes / 4, 128 << 10);
  // The kernel walks page tables for each remote range, and merely loops over the local ones.
  costs.min_gather_block = 256;
  costs.min_remote_block = 2 << 10;
  costs.segment = 128 << 10;
  costs.max_transfer = 1 << 20;
  costs.one_sided = true;
  // About what starting two kernel copies costs.
  costs.patience = 4000;
  return costs;
}

/// The smallest packet that rewinds an empty ring. The gain has been measured only on Intel's processors.
std::size_t rewind_from_for_this_processor() {
#ifdef __x86_64__
  if (__builtin_cpu_is("intel")) return 4 << 10;
#endif
  return SIZE_MAX;
}

class SharedMemory final : public Transport {
 public:
  SharedMemory(const system::Settings& settings, system::Launcher& launcher)
      : ranks_(system::ranks_on_this_host(launcher)),
        seats_(ranks_.back() - ranks_.front() + 1),
        segment_(ranks_.size()),
        outlets_(ranks_.size()),
        costs_(costs_for(segment_)),
        staging_(settings.staging_budget) {
    for (std::size_t seat = 0; seat < ranks_.size(); ++seat) seats_[ranks_[seat] - ranks_.front()] = seat;
    first_rank_ = ranks_.front();
    own_seat_ = seat_of(PeerId{launcher.rank()});
    if (settings.kernel_copy) admit_descendants_of(launcher.process());
    memory_ = system::share_within_host(launcher, "shm", segment_.size(), [&](const system::Mapping& memory) {
      segment_.set_memory(memory.data());
      Desk& desk = segment_.desk(own_seat_);
      desk.process = getpid();
      desk.doorbell = doorbell_.address();
      desk.probe_address = reinterpret_cast<std::uintptr_t>(&spare_byte_);
      desk.kernel_copy_is_cheap = own_seat_ == 0 && settings.kernel_copy && kernel_copy_is_cheap();
      desk.eviction = eviction_for_this_processor();
    });
    eviction_ = segment_.desk(0).eviction;
    if (eviction_.covers_slots) segment_.scatter_slots();
    // From here a split is as fast as the ring if the data is new, and twice as fast if it was sent before.
    costs_.split_from = settings.split_from.value_or(segment_.desk(0).kernel_copy_is_cheap ? 128 << 10 : SIZE_MAX);
    next_caller_ = segment_.callers(own_seat_);
    inlets_.reserve(ranks_.size());
    cells_ = segment_.deal_cells(own_seat_);

    // One trial for each rank, on the next, shows both who may copy and who may be copied from.
    Desk& next = segment_.desk((own_seat_ + 1) % ranks_.size());
    const bool works = settings.kernel_copy && can_copy(next.process, next.probe_address);
    segment_.desk(own_seat_).can_copy = next.is_reachable = works ? Verdict::yes : Verdict::no;
  }

  std::string_view name() const override { return "shm"; }
  const Costs& costs() const override { return costs_; }

  std::byte* reserve_packet(PeerId to, std::size_t size) override {
    Outlet& outlet = outlets_[seat_of(to)];
    if (!outlet.desk) [[unlikely]]
      connect(seat_of(to));
    reserved_ = &outlet;
    const bool is_in_stream = std::exchange(has_sent_since_poll_, true);
    const bool may_evict = is_in_stream && size <= eviction_.largest;
    asks_for_eviction_ = may_evict && eviction_.covers_slots;
    if (is_in_stream) {
      outlet.ring.fetch_slots_ahead();
    } else if (outlet.replies) {
      // In an exchange, the waits for the two lines then overlap.
      outlet.replies->fetch_next();
    }
    std::byte* space = outlet.ring.reserve(size, cells_);
    if (size <= Slot::capacity || !space || outlet.ring.is_in_cell()) return space;
    // A stream's ring is seldom empty, and looking costs a cache miss.
    if (!is_in_stream && size >= rewind_from_) space = outlet.ring.rewind_if_empty(size);
    outlet.ring.fetch_bytes_ahead(size);
    const bool bypasses_cache = outlet.streaming.wants(size);
    asks_for_eviction_ = may_evict && !bypasses_cache;
    if (!bypasses_cache) return space;
    streamed_to_ = space - RingEnd::lead_for(size);
    return draft_.data() + RingEnd::lead_for(size);
  }

  void send_packet(PeerId /*to*/, std::size_t size, Ordering /*ordering*/) override {
    if (streamed_to_) [[unlikely]]
      reserved_->streaming.copy(std::exchange(streamed_to_, nullptr), draft_.data(), RingEnd::room_for(size));
    reserved_->ring.publish(size, asks_for_eviction_);
    wake(*reserved_->desk);
  }

  std::optional<Exposure> expose(PeerId peer, Range /*range*/, Access /*access*/) override {
    return can_reach_me(peer) ? std::optional(Exposure{}) : std::nullopt;
  }
  void withdraw(const Exposure& /*exposure*/) override {}

  std::optional<Staging> acquire_staging(PeerId peer, std::size_t size) override {
    std::byte* data = can_reach_me(peer) ? staging_.acquire(size) : nullptr;
    return data ? std::optional(Staging{.data = data, .size = size}) : std::nullopt;
  }
  void release_staging(const Staging& staging) override { staging_.release(staging); }

  std::size_t write(PeerId to, const Transfer& transfer) override { return copy(to, Access::write, transfer); }
  std::size_t read(PeerId from, const Transfer& transfer) override { return copy(from, Access::read, transfer); }

  std::span<std::atomic<std::uint64_t>> claim_words(PeerId owner) override {
    return segment_.desk(seat_of(owner)).claim_words;
  }

  bool poll(Events& events) override {
    has_sent_since_poll_ = false;
    bool found = false;
    if (has_chores()) [[unlikely]]
      found = do_chores(events);
    for (Inlet& inlet : inlets_) {
      if (!is_ready(inlet, events)) continue;
      // A bounded batch lets the caller post the receives for what follows.
      int batch = 32;
      do {
        inlet.ring.take(cells_, [&](std::span<const std::byte> packet) { events.on_packet(inlet.peer, packet); });
      } while (--batch > 0 && is_ready(inlet, events));
      inlet.ring.release();
      // It may be asleep for want of room.
      wake(*inlet.desk);
      found = true;
    }
    return found;
  }

  bool is_flushed() override { return true; }

  std::optional<int> begin_sleep() override {
    segment_.desk(own_seat_).is_asleep.store(true);
    if (has_chores() || std::ranges::any_of(inlets_, [](const Inlet& inlet) { return inlet.ring.has_packet(); })) {
      return std::nullopt;
    }
    return doorbell_.descriptor();
  }

  void end_sleep() override {
    segment_.desk(own_seat_).is_asleep.store(false);
    doorbell_.silence();
  }

 private:
  struct Outlet {
    RingWriter ring;
    Desk* desk = nullptr;
    const RingReader* replies = nullptr;
    Streaming streaming{};
  };
  struct Inlet {
    RingReader ring;
    Desk* desk;
    PeerId peer;
    int polls_waited = 0;  ///< By early packets, since the last large one that was not early.
  };

  /// A large packet that is early stays in its ring for a few polls, which often saves copying it aside.
  static bool is_ready(Inlet& inlet, Events& events) {
    constexpr std::size_t large = 4 << 10;
    constexpr int most_polls = 16;
    if (!inlet.ring.has_packet()) return false;
    if (inlet.ring.next_size() < large) return true;
    if (!events.is_early(inlet.peer)) {
      inlet.polls_waited = 0;
      return true;
    }
    if (inlet.polls_waited == most_polls) return true;
    ++inlet.polls_waited;
    return false;
  }

  std::size_t seat_of(PeerId peer) const { return seats_[index_of(peer) - first_rank_]; }

  /// A long ring would otherwise slow thousands of messages with a fault for each page. A host with many ranks has
  /// short ones, most of which may stay nearly empty.
  std::byte* open_ring(std::size_t from, std::size_t to) const {
    const RingShape shape = segment_.ring_shape();
    if (shape.bytes >= 128 << 10) madvise(segment_.ring(from, to), shape.memory(), MADV_POPULATE_WRITE);
    return segment_.ring(from, to);
  }

  [[gnu::noinline]] void connect(std::size_t seat) {
    Desk& desk = segment_.desk(seat);
    outlets_[seat].ring = RingWriter(open_ring(own_seat_, seat), segment_.ring_shape());
    outlets_[seat].desk = &desk;
    segment_.callers(seat)[desk.caller_count++] = static_cast<std::uint32_t>(own_seat_ + 1);
  }

  /// There is no fence between a packet and this look, which would cost every message a wait for its cache line.
  /// So a rank that falls asleep at that very moment is missed, and wakes at its timeout.
  void wake(Desk& desk) const {
    if (desk.is_asleep.load(std::memory_order_relaxed) && desk.is_asleep.exchange(false)) [[unlikely]] {
      doorbell_.ring(desk.doorbell);
    }
  }

  bool has_chores() const { return !finished_.empty() || next_caller_->load(std::memory_order_relaxed) != 0; }

  [[gnu::noinline]] bool do_chores(Events& events) {
    for (; *next_caller_ != 0; ++next_caller_) {
      const std::size_t seat = *next_caller_ - 1;
      inlets_.push_back(
          {RingReader(open_ring(seat, own_seat_), segment_.ring_shape()), &segment_.desk(seat), PeerId{ranks_[seat]}});
      outlets_[seat].replies = &inlets_.back().ring;
    }
    std::swap(finished_, reporting_);
    for (const Token token : reporting_) events.on_transfer_done(token);
    reporting_.clear();
    return true;
  }

  bool can_reach_me(PeerId peer) const {
    const auto says_yes = [](const std::atomic<Verdict>& verdict) {
      // Every rank runs its trial straight after the barrier that this one has passed.
      while (verdict == Verdict::unknown) sched_yield();
      return verdict == Verdict::yes;
    };
    return says_yes(segment_.desk(seat_of(peer)).can_copy) && says_yes(segment_.desk(own_seat_).is_reachable);
  }

  std::size_t copy(PeerId peer, Access access, const Transfer& transfer) {
    const ssize_t copied = kernel_copy(segment_.desk(seat_of(peer)).process, access, transfer);
    if (copied <= 0) {
      system::throw_errno("cannot copy a message to or from rank " + std::to_string(index_of(peer)) +
                          ". If that rank is alive and both buffers are as long as their counts say, set "
                          "VERBATIM_KERNEL_COPY=0. The kernel says");
    }
    finished_.push_back(transfer.token);
    return static_cast<std::size_t>(copied);
  }

  std::vector<int> ranks_;
  std::vector<std::uint32_t> seats_;
  std::size_t first_rank_ = 0;
  std::size_t own_seat_ = 0;
  Segment segment_;
  system::Mapping memory_;
  std::vector<Outlet> outlets_;
  Cells cells_;
  Outlet* reserved_ = nullptr;
  Eviction eviction_;
  std::size_t rewind_from_ = rewind_from_for_this_processor();
  bool has_sent_since_poll_ = false;
  bool asks_for_eviction_ = false;
  std::byte* streamed_to_ = nullptr;  ///< Where the reserved packet goes, if it is being made in `draft_`.
  std::vector<Inlet> inlets_;         ///< Has room for every seat from the start, so they never move.
  std::atomic<std::uint32_t>* next_caller_ = nullptr;
  std::vector<Token> finished_;
  std::vector<Token> reporting_;

  Costs costs_;
  Doorbell doorbell_;
  std::byte spare_byte_{};
  HeapStaging staging_;
  alignas(cache_line) std::array<std::byte, largest_packet> draft_{};
};

}  // namespace

std::unique_ptr<Transport> open_shm(const system::Settings& settings, system::Launcher& launcher) {
  return std::make_unique<SharedMemory>(settings, launcher);
}

}  // namespace verbatim::transport
