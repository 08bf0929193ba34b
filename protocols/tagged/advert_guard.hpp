// Lets a receiver take back its adverts while the sender is outside MPI, on a transport that has claim words.
//
// The guard is one word of the receiver's: an epoch, and the number of times that the sender has relied on an advert.
// The sender may rely on one only by raising that number while the advert's epoch lasts.
#pragma once

#include <atomic>
#include <cstdint>

namespace verbatim::protocols {

class AdvertGuard {
 public:
  AdvertGuard() = default;
  explicit AdvertGuard(std::atomic<std::uint64_t>& word) : word_(&word) {}
  explicit operator bool() const { return word_ != nullptr; }

  /// For the sender. Without a guard, adverts are taken back only by packets, and it may always rely on them.
  bool try_rely(std::uint32_t epoch) const {
    if (!word_) return true;
    std::uint64_t word = word_->load();
    while (word >> 32 == epoch) {
      if (word_->compare_exchange_weak(word, std::uint64_t{epoch} << 32 | static_cast<std::uint32_t>(word + 1)))
        return true;
    }
    return false;
  }

  /// For the receiver. Returns how many times the sender has relied on adverts, which is final until the next ones.
  std::uint32_t end_epoch() const { return static_cast<std::uint32_t>(word_->fetch_add(std::uint64_t{1} << 32)); }

 private:
  std::atomic<std::uint64_t>* word_ = nullptr;
};

}  // namespace verbatim::protocols
