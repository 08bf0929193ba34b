#include <algorithm>
#include <optional>
#include <vector>

#include "protocols/rma/accumulator.hpp"
#include "protocols/rma/window.hpp"

namespace verbatim::protocols::rma {
namespace {

class LockedAccumulator final : public Accumulator, private Work, private Waiter {
 public:
  explicit LockedAccumulator(Target& target)
      : target_(target), worker_(target.window.worker), lock_(target, LockName::accumulates, this) {}
  ~LockedAccumulator() override { worker_.unschedule(*this); }

  void start(Outstanding& accumulate) override {
    queue_.push_back(accumulate);
    // Other ranks wait while this one holds the lock, so it must go on if the program leaves MPI.
    if (!std::exchange(is_busy_, true)) worker_.add_obligation();
    advance();
  }
  bool is_idle() const override { return !is_busy_; }

 private:
  /// What happens to the next piece of the oldest accumulate.
  enum class Step { begin, update, flush, deliver_word, finish };
  static constexpr std::size_t largest_piece = 256 << 10;
  /// After so many, other ranks get their turn.
  static constexpr int pieces_for_one_lock = 32;

  void wake() override { worker_.schedule(*this); }

  void advance() override {
    while (step_done_.done && (lock_.is_held() || lock_.is_idle())) {
      if (step_ != Step::begin) {
        take_step();
      } else if (lock_.is_held() && (queue_.empty() || pieces_ >= pieces_for_one_lock)) {
        lock_.release();
      } else if (queue_.empty()) {
        if (std::exchange(is_busy_, false)) worker_.drop_obligation();
        copy_ = std::vector<std::byte>();
        return worker_.unschedule(*this);
      } else if (lock_.is_held() || target_.is_exclusively_locked) {
        begin_piece();
      } else {
        pieces_ = 0;
        lock_.acquire(LockMode::exclusive);
      }
      worker_.note_progress();
    }
  }

  void begin_piece() {
    const Operation& whole = queue_.front().operation;
    const RegionKey key = queue_.front().key;
    ++pieces_;
    piece_ = whole.slice(done_, std::min(whole.target.size() - done_, largest_piece / whole.op->size * whole.op->size));
    step_ = Step::finish;
    if (target_.is_mapped) return piece_.apply();
    if (const std::optional<Atomic> atomic = as_adapter_atomic(key)) {
      step_ = Step::deliver_word;
      return worker_.atomic(target_.peer, *atomic, {piece_.target.base(), {{}, key, true}}, word_, step_done_);
    }
    Transfers& transfers = target_.window.transfers;
    if (piece_.op->action == Operator::Action::leave)
      return transfers.get(target_.peer, piece_.result, piece_.target, key, step_done_);
    if (piece_.op->action == Operator::Action::replace && piece_.result.size() == 0) {
      step_ = Step::flush;
      return transfers.put(target_.peer, piece_.source, piece_.target, key, step_done_);
    }
    step_ = Step::update;
    copy_.resize(piece_.target.size());
    transfers.get(target_.peer, {copy_.data(), copy_.size()}, piece_.target, key, step_done_);
  }

  /// The lock keeps every processor away from the word.
  std::optional<Atomic> as_adapter_atomic(RegionKey key) const {
    const bool is_word = piece_.op->size == sizeof word_ && piece_.target.size() == sizeof word_ &&
                         piece_.target.is_contiguous() && piece_.target.base() % sizeof word_ == 0;
    if (!is_word || target_.cohort != Cohort::adapter || key.direct == RegionKey::relayed) return std::nullopt;
    if (!piece_.op->adds_integers && !piece_.expected) return std::nullopt;
    std::array<std::uint64_t, 2> operand{};
    piece_.pack_operand(reinterpret_cast<std::byte*>(operand.data()));
    return Atomic{piece_.expected ? Atomic::compare_and_swap : Atomic::add, operand[0], operand[1]};
  }

  void take_step() {
    Outstanding& oldest = queue_.front();
    switch (step_) {
      case Step::update:
        if (!piece_.accumulate_into(copy_)) break;
        step_ = Step::flush;
        return target_.window.transfers.put(target_.peer, {copy_.data(), copy_.size()}, piece_.target, oldest.key,
                                            step_done_);
      case Step::flush: step_ = Step::finish; return worker_.flush(target_.peer, step_done_);
      case Step::deliver_word: piece_.result.unpack(0, bytes_of_packet(word_).first(piece_.result.size())); break;
      default: break;
    }
    step_ = Step::begin;
    done_ += piece_.target.size();
    if (done_ < oldest.operation.target.size()) return;
    done_ = 0;
    queue_.remove(oldest);
    oldest.complete();
  }

  Target& target_;
  Worker& worker_;
  LockRequest lock_;
  bool is_busy_ = false;
  int pieces_ = 0;
  std::size_t done_ = 0;  ///< Bytes of the oldest accumulate.
  Operation piece_;
  Step step_ = Step::begin;
  Completion step_done_{true, this};
  std::vector<std::byte> copy_;
  std::uint64_t word_ = 0;
};

}  // namespace

std::unique_ptr<Accumulator> make_locked_accumulator(Target& target) {
  return std::make_unique<LockedAccumulator>(target);
}

}  // namespace verbatim::protocols::rma
