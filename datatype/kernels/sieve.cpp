#include "datatype/kernels/sieve.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <algorithm>

namespace verbatim::datatype {

#ifdef __x86_64__
namespace {

constexpr std::size_t max_windows = 4;
constexpr std::int64_t vector = 64;

template <std::size_t count>
struct SieveLoop {
  template <Direction direction, class Places>
  [[gnu::target("avx512f,avx512bw,avx512vbmi")]] static void run(const Sieve& sieve, const Places& all,
                                                                 Address packed) {
    constexpr bool packs = direction == Direction::pack;
    struct {
      __m512i picks;
      std::size_t from, to;
      __mmask64 load_mask, store_mask;
    } steps[count];
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) {
      const Sieve::Window& window = sieve.windows[i];
      steps[i] = {_mm512_loadu_si512(&window.picks[static_cast<int>(direction)]), packs ? window.memory : window.packed,
                  packs ? window.packed : window.memory, packs ? window.memory_mask : window.packed_mask,
                  packs ? window.packed_mask : window.memory_mask};
    }
    const Places places = all;
    const std::size_t size = sieve.size;
    for (std::size_t r = 0; r < places.rows; ++r) {
      const Places row = places.row(r);
      for (std::size_t i = 0; i < row.count; ++i, packed += size) {
        const Address from = packs ? row[i] : packed, to = packs ? packed : row[i];
#pragma GCC unroll 4
        for (const auto& step : steps) {
          const __m512i loaded = _mm512_maskz_loadu_epi8(step.load_mask, reinterpret_cast<void*>(from + step.from));
          _mm512_mask_storeu_epi8(reinterpret_cast<void*>(to + step.to), step.store_mask,
                                  _mm512_maskz_permutexvar_epi8(step.store_mask, step.picks, loaded));
        }
      }
    }
  }
};

/// The window for as many of the leading bytes as fit one. `offsets` says where each lies in memory.
Sieve::Window leading_window(std::span<const std::int64_t>& offsets) {
  std::int64_t low = offsets[0], high = low;
  std::size_t count = 0;
  for (; count < std::min<std::size_t>(offsets.size(), vector); ++count) {
    if (std::max(high, offsets[count]) - std::min(low, offsets[count]) >= vector) break;
    low = std::min(low, offsets[count]);
    high = std::max(high, offsets[count]);
  }
  Sieve::Window window{.memory = static_cast<std::size_t>(low)};
  for (std::size_t byte = 0; byte < count; ++byte) {
    const auto place = static_cast<std::uint8_t>(offsets[byte] - low);
    window.picks[static_cast<int>(Direction::pack)][byte] = place;
    window.picks[static_cast<int>(Direction::unpack)][place] = byte;
    window.memory_mask |= std::uint64_t{1} << place;
    window.packed_mask |= std::uint64_t{1} << byte;
  }
  offsets = offsets.subspan(count);
  return window;
}

}  // namespace

std::optional<Sieve> Sieve::compile(std::span<const Piece> blocks, std::size_t moves, InstructionSet instructions) {
  if (instructions < InstructionSet::avx512) return std::nullopt;
  std::vector<std::int64_t> offsets;
  for (const Piece& block : blocks) {
    if (offsets.size() + block.size > max_windows * vector) return std::nullopt;
    for (std::int64_t byte = 0; byte < block.size; ++byte) offsets.push_back(block.offset + byte);
  }
  Sieve sieve;
  sieve.size = offsets.size();
  for (std::span<const std::int64_t> rest = offsets; !rest.empty();) {
    // A window costs about as much as three moves.
    if (sieve.windows.size() == std::min(max_windows, moves / 3)) return std::nullopt;
    const std::size_t packed = sieve.size - rest.size();
    sieve.windows.emplace_back(leading_window(rest)).packed = packed;
  }
  constexpr std::array kernels{Kernel<Sieve>::of<SieveLoop<1>>(), Kernel<Sieve>::of<SieveLoop<2>>(),
                               Kernel<Sieve>::of<SieveLoop<3>>(), Kernel<Sieve>::of<SieveLoop<4>>()};
  sieve.kernel = kernels[sieve.windows.size() - 1];
  return sieve;
}
#else
std::optional<Sieve> Sieve::compile(std::span<const Piece>, std::size_t, InstructionSet) { return std::nullopt; }
#endif

}  // namespace verbatim::datatype
