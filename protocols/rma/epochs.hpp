// Which epochs a rank has open on a window. Each call that the program may make out of turn throws `Error`.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "protocols/rma/lock_request.hpp"
#include "protocols/rma/target.hpp"

namespace verbatim::protocols::rma {

/// Stands for every rank of the window.
inline constexpr int all_ranks = -1;

class Epochs {
 public:
  explicit Epochs(Window& window) : window_(window) {}

  /// Whether an operation may start without a word to `begin_access`.
  [[gnu::always_inline]] bool is_open(const Target& target) const { return is_open_to_all_ || target.is_open; }
  void begin_access(const Target& target);
  /// Whether the target is locked, by itself or with all.
  [[gnu::always_inline]] bool is_locked(const Target& target) const {
    return access_ == Access::locks && is_open(target);
  }
  void check_flush(int rank);
  void check_closed() const;

  /// These two come around a flush of all ranks and a barrier.
  void begin_fence() const;
  void end_fence(bool opens_an_epoch);

  // Post, start, complete and wait. A rank that gives `no_check` knows that the post has come before the start.
  void post(std::vector<int> origins, bool no_check);
  void start(std::vector<int> targets, bool no_check);
  /// Whether every target has posted.
  bool poll_start();
  /// These two come around a flush of all ranks.
  void begin_complete() const;
  /// Returns the targets, which it has told.
  std::vector<int> end_complete();
  /// Whether every origin has completed, which ends the exposure.
  bool poll_wait();
  void on_posted(int rank) { posts_.insert(rank); }
  void on_completed(int rank) { completions_.insert(rank); }
  /// The ranks that those two polls wait for.
  std::vector<int> missing_posts() const;
  std::vector<int> missing_completions() const;

  /// The locks behind one passive epoch.
  struct Hold {
    std::optional<LockRequest> all;
    std::optional<LockRequest> window;
    bool is_open = false;
  };
  // Passive epochs, on a rank or on `all_ranks`. passive.hpp takes the steps between these calls.
  Hold& begin_lock(int rank);
  void end_lock(int rank, bool is_exclusive);
  Hold& begin_unlock(int rank);
  void end_unlock(int rank);
  bool holds_a_lock() const;

 private:
  /// A fence opens an epoch only if an operation follows it.
  enum class Access : std::uint8_t { none, after_fence, fence, started, locks };

  void check_no_access() const;
  void set_open(int rank, bool is_open);

  Window& window_;
  Access access_ = Access::none;
  bool is_open_to_all_ = false;
  std::map<int, Hold> holds_;

  std::vector<int> started_;
  std::vector<int> awaited_posts_;
  std::multiset<int> posts_;
  /// Set during an exposure.
  std::optional<std::vector<int>> awaited_completions_;
  std::multiset<int> completions_;
};

}  // namespace verbatim::protocols::rma
