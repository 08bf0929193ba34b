// One use of a reduction: out = left op right. It can begin while one operand is arriving, straight from its packets.
#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "lib/objects/op.hpp"
#include "protocols/tagged/operations.hpp"

namespace verbatim::collectives {

class Combination final : public protocols::Sink {
 public:
  Combination(const objects::Reduction& reduction, const void* left, const void* right, void* out, std::size_t count)
      : reduction_(&reduction),
        left_(static_cast<const std::byte*>(left)),
        right_(static_cast<const std::byte*>(right)),
        out_(static_cast<std::byte*>(out)),
        count_(count) {}

  /// The sink for the receive into one of the operands. The reduction must be plain.
  Sink* as_sink_for(const std::byte* operand) {
    is_left_arriving_ = operand == left_;
    return this;
  }

  /// Does what is left, and is then ready to be done again. Returns how many bytes it was left.
  std::size_t finish() {
    const std::size_t at = std::exchange(bytes_done_, 0), element_size = reduction_->type().size;
    reduction_->combine(left_ + at, right_ + at, out_ + at, at == 0 ? count_ : count_ - at / element_size);
    return count_ * element_size - at;
  }

 private:
  bool take(std::size_t at, std::span<const std::byte> data) override {
    // Whole vectors only, so that each element meets the same instructions on every rank, however its data was cut.
    constexpr std::size_t widest_vector = 64;
    const std::size_t element_size = reduction_->type().size;
    if (at != bytes_done_ || data.size() % widest_vector != 0 || data.size() % element_size != 0) return false;
    reduction_->combine_on_host(is_left_arriving_ ? data.data() : left_ + at,
                                is_left_arriving_ ? right_ + at : data.data(), out_ + at, data.size() / element_size);
    bytes_done_ += data.size();
    return true;
  }

  const objects::Reduction* reduction_;
  const std::byte* left_;
  const std::byte* right_;
  std::byte* out_;
  std::size_t count_;
  std::size_t bytes_done_ = 0;
  bool is_left_arriving_ = false;
};

}  // namespace verbatim::collectives
