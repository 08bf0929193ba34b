#include "datatype/kernels/squeeze.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <algorithm>
#include <bit>

namespace verbatim::datatype {

#ifdef __x86_64__

namespace {

constexpr std::uint8_t pick_nothing = 0x80;

// The loads cover gaps, which the sanitizers would take for reads of bytes that the user never gave us.
template <std::size_t loads>
__attribute__((target("avx2"), no_sanitize("address", "thread"))) void shuffle_rounds(
    const std::array<std::uint8_t, 16>* picks, Strided memory, Address packed, std::size_t pitch) {
  __m128i masks[loads];
  for (std::size_t i = 0; i < loads; ++i) masks[i] = _mm_loadu_si128(reinterpret_cast<const __m128i*>(&picks[i]));
#pragma GCC unroll 2
  for (; memory.count > 0; --memory.count, memory.address += memory.stride, packed += pitch) {
    __m128i result = _mm_setzero_si128();
#pragma GCC unroll 4
    for (std::size_t i = 0; i < loads; ++i) {
      result |= _mm_shuffle_epi8(reinterpret_cast<const __m128i_u*>(memory.address)[i], masks[i]);
    }
    store(result, packed);
  }
}

}  // namespace

template <std::size_t loads>
std::size_t Squeeze::loop(const Squeeze& squeeze, Address memory, std::size_t count, Address packed) {
  const std::size_t group = squeeze.group_;
  const std::size_t rounds = (count - squeeze.reach_) / group + 1;
  shuffle_rounds<loads>(squeeze.picks_.data(), {memory, group * squeeze.stride_, rounds}, packed,
                        group * squeeze.size_);
  return rounds * group;
}

std::optional<Squeeze> Squeeze::compile(std::span<const Piece> blocks, std::int64_t stride,
                                        InstructionSet instructions) {
  if (instructions < InstructionSet::avx2 || stride <= 0 || stride > std::int64_t{max_loads * vector}) {
    return std::nullopt;
  }
  Squeeze squeeze;
  squeeze.stride_ = stride;
  std::size_t end = 0, moves = 0;
  for (const Piece& block : blocks) {
    if (block.offset < 0 || block.size > stride - block.offset) return std::nullopt;
    squeeze.size_ += block.size;
    end = std::max<std::size_t>(end, block.offset + block.size);
    moves += std::has_single_bit(static_cast<std::size_t>(block.size)) ? 1 : 2;
  }
  if (squeeze.size_ > vector) return std::nullopt;
  squeeze.group_ = std::min(vector / squeeze.size_, (max_loads * vector - end) / stride + 1);
  const std::size_t loads = ((squeeze.group_ - 1) * stride + end + vector - 1) / vector;
  if (squeeze.group_ * moves < 2 * loads) return std::nullopt;
  squeeze.reach_ = std::max((loads * vector - end + stride - 1) / stride + 1, (vector - 1) / squeeze.size_ + 1);
  squeeze.loop_ = std::array{loop<1>, loop<2>, loop<3>, loop<4>}[loads - 1];

  for (auto& picks : squeeze.picks_) picks.fill(pick_nothing);
  std::size_t output = 0;
  for (std::size_t copy = 0; copy < squeeze.group_; ++copy) {
    for (const Piece& block : blocks) {
      for (std::int64_t byte = 0; byte < block.size; ++byte) {
        const std::size_t input = copy * stride + block.offset + byte;
        squeeze.picks_[input / vector][output++] = input % vector;
      }
    }
  }
  return squeeze;
}

#else

std::optional<Squeeze> Squeeze::compile(std::span<const Piece>, std::int64_t, InstructionSet) { return std::nullopt; }

#endif

}  // namespace verbatim::datatype
