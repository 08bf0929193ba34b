// What each rank of a window keeps beside its data, for its peers to map or to reach through the network.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "protocols/rma/locker.hpp"

namespace verbatim::protocols::rma {

enum class LockName : std::uint8_t {
  accumulates,  ///< Held for the length of an accumulate on this rank's data.
  window,       ///< The program's, on this rank's data.
  all,          ///< Only rank 0's is used. Its readers have locked all ranks, and its writers some rank exclusively.
};

struct alignas(64) Lock {
  std::atomic_ref<std::uint64_t> word(std::size_t index) { return std::atomic_ref(words[index]); }

  /// The protocol's first two steps, for an exclusive holder that has mapped the lock and will not keep it. It passes
  /// its own cohort's queue, whose head may be off its processor for far longer than the lock is ever held.
  [[gnu::always_inline]] bool try_briefly(std::uint64_t claim, auto action) {
    const std::atomic_ref claims = word(claims_at(Cohort::processor));
    if (std::uint64_t none = 0; !claims.compare_exchange_strong(none, claim)) return false;
    const bool is_held = word(claims_at(Cohort::adapter)) == 0 && Tickets{word(tickets_at(Cohort::adapter))}.empty();
    if (is_held) action();
    // Exclusive claims are swaps, so none has changed the word meanwhile.
    claims.store(0, std::memory_order_release);
    return is_held;
  }

  LockWords words{};
  /// Set by a rank that has mapped the lock, and goes to sleep while it waits.
  std::atomic<bool> has_sleeper = false;
};

/// It starts as zeros.
struct Control {
  Lock& lock(LockName name) { return locks[static_cast<std::size_t>(name)]; }
  static constexpr std::size_t offset_of(LockName name) { return static_cast<std::size_t>(name) * sizeof(Lock); }

  std::array<Lock, 3> locks;
  /// How often memory has left a dynamic window. What a peer has learnt of it holds until this changes.
  std::atomic<std::uint64_t> detachments = 0;
};

}  // namespace verbatim::protocols::rma
