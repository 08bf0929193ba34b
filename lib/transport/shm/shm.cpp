// Shared memory: packets go through rings, and the kernel copy serves as the one-sided read and write.
#include "lib/transport/shm/shm.hpp"

#include <sched.h>
#include <unistd.h>

#include <cerrno>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "lib/system/errors.hpp"
#include "lib/transport/heap_staging.hpp"
#include "lib/transport/shm/inbox.hpp"
#include "lib/transport/shm/kernel_copy.hpp"
#include "lib/transport/shm/segment.hpp"
#include "lib/transport/shm/streaming.hpp"
#include "lib/transport/shm/tuning.hpp"

namespace verbatim::transport {
namespace {

using namespace protocols;
using namespace shm;
using system::ShmTuning;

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
  costs.has_rdma = costs.shares_devices = true;
  // About what starting two kernel copies costs.
  costs.patience = 4000;
  return costs;
}

class SharedMemory final : public Transport {
 public:
  SharedMemory(const system::Settings& settings, system::Launcher& launcher, system::HostMemory& host)
      : ranks_(host.ranks()),
        local_indices_(ranks_.back() - ranks_.front() + 1),
        segment_(ranks_.size()),
        outlets_(ranks_.size()),
        costs_(costs_for(segment_)),
        staging_(settings.staging_budget) {
    if (ranks_.size() > Slot::most_writers) {
      throw std::runtime_error("shared memory joins at most " + std::to_string(Slot::most_writers) +
                               " ranks, and this host has more. Use more hosts, or set VERBATIM_TRANSPORT=tcp");
    }
    for (std::size_t index = 0; index < ranks_.size(); ++index) local_indices_[ranks_[index] - ranks_.front()] = index;
    first_rank_ = ranks_.front();
    own_index_ = local_index_of(PeerId{launcher.rank()});
    if (settings.kernel_copy) admit_descendants_of(launcher.process());
    memory_ = host.share(segment_.size(), [&](const system::Mapping& memory) {
      segment_.set_memory(memory.data());
      Mailbox& mailbox = segment_.mailbox(own_index_);
      mailbox.card = {getpid(), reinterpret_cast<std::uintptr_t>(&secret_), secret_};
      mailbox.is_reachable = is_under_memcheck() ? Verdict::no : Verdict::unknown;
      mailbox.doorbell = doorbell_.address();
      mailbox.interrupts = interrupts_.address();
      mailbox.kernel_copy_is_cheap = own_index_ == 0 && settings.kernel_copy && kernel_copy_is_cheap();
      mailbox.tuning = choose_tuning(settings);
      offer_first_leases(segment_, own_index_);
    });
    tuning_ = segment_.mailbox(0).tuning;
    eviction_ = eviction_for(tuning_);
    if (tuning_.has(ShmTuning::evict_all)) segment_.scatter_slots();
    // From here a split is as fast as the ring if the data is new, and twice as fast if it was sent before.
    costs_.split_from = settings.split_from.value_or(segment_.mailbox(0).kernel_copy_is_cheap ? 128 << 10 : SIZE_MAX);
    own_mailbox_ = &segment_.mailbox(own_index_);
    inbox_.emplace(segment_, ranks_, own_index_, cells_, doorbell_);
    cells_ = segment_.deal_cells(own_index_);
    // Memcheck would remember this rank's uninitialised bytes in a cell, whatever a peer wrote there later.
    if (!tuning_.has(ShmTuning::cells) || is_under_memcheck()) cells_.stop_lending();

    // One trial for each rank, on the next, shows both who may copy and who may be copied from.
    Mailbox& next = segment_.mailbox((own_index_ + 1) % ranks_.size());
    const Verdict verdict = settings.kernel_copy && can_copy(next.card) ? Verdict::yes : Verdict::no;
    segment_.mailbox(own_index_).can_copy = verdict;
    if (next.is_reachable == Verdict::unknown) next.is_reachable = verdict;
  }

  std::string_view name() const override { return "shm"; }
  const Costs& costs() const override { return costs_; }

  std::byte* reserve_packet(PeerId to, std::size_t size) override {
    const std::size_t index = local_index_of(to);
    Outlet& outlet = outlets_[index];
    reserved_ = &outlet;
    if (!outlet.lease) [[unlikely]]
      return reserve_shared(index, size);
    const bool is_in_stream = std::exchange(has_sent_since_poll_, true);
    const bool may_evict = is_in_stream && size <= eviction_.largest;
    asks_for_eviction_ = may_evict && eviction_.covers_slots;
    if (is_in_stream) {
      outlet.ring.fetch_slots_ahead();
    } else {
      // In an exchange, the waits for the two lines then overlap.
      inbox_->fetch_next_from(index);
    }
    std::byte* space = outlet.ring.reserve(size, cells_);
    if (size <= Slot::capacity || !space || outlet.ring.is_in_cell()) return space;
    // A stream's ring is seldom empty, and looking costs a cache miss.
    if (!is_in_stream && size >= 4 << 10 && tuning_.has(ShmTuning::rewind)) space = outlet.ring.rewind_if_empty(size);
    outlet.ring.fetch_bytes_ahead(size);
    const bool bypasses_cache = outlet.streaming.wants(size);
    asks_for_eviction_ = may_evict && !bypasses_cache;
    if (!bypasses_cache) return space;
    streamed_to_ = space - RingEnd::lead_for(size);
    return draft_.data() + RingEnd::lead_for(size);
  }

  void send_packet(PeerId to, std::size_t size, Ordering /*ordering*/) override {
    if (!reserved_->lease) [[unlikely]]
      return send_shared(local_index_of(to), size);
    if (streamed_to_) [[unlikely]]
      reserved_->streaming.copy(std::exchange(streamed_to_, nullptr), draft_.data(), RingEnd::room_for(size));
    reserved_->ring.publish(size, asks_for_eviction_);
    shm::wake(*reserved_->mailbox, doorbell_);
  }

  std::optional<Exposure> expose(PeerId peer, Range /*range*/, Access /*access*/) override {
    return can_reach_me(peer) ? std::optional(Exposure{}) : std::nullopt;
  }
  /// A peer that turns out to be unable to copy is refused, and then goes by packets.
  std::optional<Exposure> register_memory(Range /*range*/, AccessSet access) override {
    return !access.adapter_atomics && is_yes(segment_.mailbox(own_index_).is_reachable) ? std::optional(Exposure{})
                                                                                        : std::nullopt;
  }
  void withdraw(const Exposure& /*exposure*/) override {}

  std::optional<Staging> acquire_staging(PeerId peer, std::size_t size) override {
    std::byte* data = can_reach_me(peer) ? staging_.acquire(size) : nullptr;
    return data ? std::optional(Staging{.data = data, .size = size}) : std::nullopt;
  }
  void release_staging(const Staging& staging) override { staging_.release(staging); }

  std::size_t write(PeerId to, const Transfer& transfer) override { return copy(to, Access::write, transfer); }
  std::size_t read(PeerId from, const Transfer& transfer) override { return copy(from, Access::read, transfer); }

  /// The kernel copy is over when it returns.
  Posted flush(PeerId /*peer*/, Token /*token*/) override { return Posted::done; }

  std::span<std::atomic<std::uint64_t>> claim_words(PeerId owner) override {
    return segment_.mailbox(local_index_of(owner)).claim_words;
  }

  bool poll(Events& events) override {
    has_sent_since_poll_ = false;
    return has_rare_work() ? poll_with_rare_work(events) : inbox_->poll(events);
  }

  bool is_flushed() override { return true; }

  std::optional<int> begin_sleep() override {
    own_mailbox_->is_asleep.store(true);
    if (has_rare_work() || inbox_->has_packet()) return std::nullopt;
    return doorbell_.descriptor();
  }

  void end_sleep() override {
    own_mailbox_->is_asleep.store(false);
    doorbell_.silence();
  }

  void wake(PeerId peer) override { shm::wake(segment_.mailbox(local_index_of(peer)), doorbell_); }
  void interrupt(PeerId peer) override { interrupts_.ring(segment_.mailbox(local_index_of(peer)).interrupts); }
  int interrupt_descriptor() const override { return interrupts_.descriptor(); }
  void clear_interrupts() override {
    while (interrupts_.silence()) {
    }
  }

 private:
  /// A private ring that this rank writes, if it has a lease.
  struct Outlet {
    RingWriter ring;
    std::atomic<RingLease>* lease = nullptr;
    Mailbox* mailbox = nullptr;
    Streaming streaming{};
  };

  std::size_t local_index_of(PeerId peer) const { return local_indices_[index_of(peer) - first_rank_]; }

  [[gnu::noinline]] std::byte* reserve_shared(std::size_t to, std::size_t size) {
    shared_ = SharedRingWriter(segment_.shared_ring(to), Segment::shared_shape);
    std::byte* space = shared_.reserve(size, segment_.mailbox(to).writers, cells_);
    if (!space && !segment_.pair(own_index_, to).wants_room) {
      segment_.pair(own_index_, to).wants_room = true;
      segment_.mailbox(to).is_room_wanted = true;
    }
    return space;
  }

  [[gnu::noinline]] void send_shared(std::size_t to, std::size_t size) {
    shared_.publish(size, own_index_, /*is_last=*/take_lease(to));
    shm::wake(segment_.mailbox(to), doorbell_);
  }

  bool take_lease(std::size_t to) {
    Mailbox& mailbox = segment_.mailbox(to);
    RingLease offer{RingLease::offered, static_cast<std::uint16_t>(own_index_)};
    auto* lease = std::ranges::find(mailbox.leases, offer, [](auto& one) { return one.load(); });
    if (lease == mailbox.leases.end() || !lease->compare_exchange_strong(offer, {RingLease::taken, offer.writer})) {
      return false;
    }
    std::byte* memory = segment_.open_private_ring(to, lease - mailbox.leases.begin());
    outlets_[to] = {RingWriter(memory, segment_.ring_shape()), lease, &mailbox};
    if (tuning_.has(ShmTuning::stream)) outlets_[to].streaming = Streaming(Streaming::Mode::when_faster);
    if (tuning_.has(ShmTuning::stream_always)) outlets_[to].streaming = Streaming(Streaming::Mode::always);
    return true;
  }

  void return_recalled_leases() {
    for (Outlet& outlet : outlets_) {
      if (!outlet.lease || outlet.lease->load().state != RingLease::recalled) continue;
      std::exchange(outlet.lease, nullptr)->store({RingLease::returned, static_cast<std::uint16_t>(own_index_)});
    }
  }

  bool has_rare_work() const { return !finished_.empty() || own_mailbox_->has_recall.load(std::memory_order_relaxed); }

  [[gnu::noinline]] bool poll_with_rare_work(Events& events) {
    if (own_mailbox_->has_recall && own_mailbox_->has_recall.exchange(false)) return_recalled_leases();
    std::swap(finished_, reporting_);
    for (const Token token : reporting_) events.on_transfer_done(token);
    reporting_.clear();
    inbox_->poll(events);
    return true;
  }

  static bool is_yes(const std::atomic<Verdict>& verdict) {
    // Every rank runs its trial straight after the barrier that this one has passed.
    while (verdict == Verdict::unknown) sched_yield();
    return verdict == Verdict::yes;
  }

  bool can_reach_me(PeerId peer) const {
    return is_yes(segment_.mailbox(local_index_of(peer)).can_copy) &&
           is_yes(segment_.mailbox(own_index_).is_reachable) &&
           segment_.pair(local_index_of(peer), own_index_).last_copy != Verdict::no;
  }

  std::size_t copy(PeerId peer, Access access, const Transfer& transfer) {
    // The trial at start-up was on another pair, and either rank may have changed its privileges since.
    const ProcessCard& card = segment_.mailbox(local_index_of(peer)).card;
    std::atomic<Verdict>& verdict = segment_.pair(own_index_, local_index_of(peer)).last_copy;
    if (verdict == Verdict::unknown) {
      verdict = is_yes(segment_.mailbox(own_index_).can_copy) && can_copy(card) ? Verdict::yes : Verdict::no;
    }
    if (verdict == Verdict::no) return transfer_refused;
    const ssize_t copied = kernel_copy(card.process, access, transfer);
    if (copied < 0 && errno != EFAULT) {
      verdict = Verdict::no;
      return transfer_refused;
    }
    if (copied <= 0) {
      system::throw_errno("cannot copy a message to or from rank " + std::to_string(index_of(peer)) +
                          ". If both buffers are as long as their counts say, set "
                          "VERBATIM_KERNEL_COPY=0. The kernel says");
    }
    finished_.push_back(transfer.token);
    return static_cast<std::size_t>(copied);
  }

  std::vector<int> ranks_;
  std::vector<std::uint32_t> local_indices_;
  std::size_t first_rank_ = 0;
  std::size_t own_index_ = 0;
  Segment segment_;
  system::Mapping memory_;
  std::vector<Outlet> outlets_;
  Cells cells_;
  Outlet* reserved_ = nullptr;
  Eviction eviction_;
  ShmTuning tuning_;
  bool has_sent_since_poll_ = false;
  bool asks_for_eviction_ = false;
  std::byte* streamed_to_ = nullptr;  ///< Where the reserved packet goes, if it is being made in `draft_`.
  SharedRingWriter shared_;
  Mailbox* own_mailbox_ = nullptr;
  std::optional<Inbox> inbox_;
  std::vector<Token> finished_;
  std::vector<Token> reporting_;

  Costs costs_;
  Doorbell doorbell_;
  Doorbell interrupts_;
  system::Secret secret_ = system::random_secret();
  HeapStaging staging_;
  alignas(cache_line) std::array<std::byte, largest_packet> draft_{};
};

}  // namespace

std::unique_ptr<Transport> open_shm(const system::Settings& settings, system::Launcher& launcher,
                                    system::HostMemory& host) {
  return std::make_unique<SharedMemory>(settings, launcher, host);
}

}  // namespace verbatim::transport
