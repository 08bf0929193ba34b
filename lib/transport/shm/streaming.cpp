#include "lib/transport/shm/streaming.hpp"

#include <cstring>

#include "lib/system/clock.hpp"
#include "lib/transport/shm/ring.hpp"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace verbatim::transport::shm {
namespace {

void stream(std::byte* to, const std::byte* from, std::size_t size) {
#ifdef __x86_64__
  // A loop of one store can be a third slower where the linker lays it across two lines of code.
#pragma GCC unroll 4
  for (std::size_t at = 0; at < size; at += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + at), _mm_load_si128(reinterpret_cast<const __m128i*>(from + at)));
  }
  // These stores are not ordered before the one that publishes the packet.
  _mm_sfence();
#else
  std::memcpy(to, from, size);
#endif
}

std::int64_t time_when_stores_are_done() {
#ifdef __x86_64__
  _mm_mfence();
#endif
  return system::now_nanoseconds();
}

}  // namespace

void Streaming::copy(std::byte* to, const std::byte* from, std::size_t size) {
  if (until_trial_ >= 0) return stream(to, from, size);
  const std::size_t half = size / 2 / cache_line * cache_line;
  const std::int64_t start = time_when_stores_are_done();
  std::memcpy(to, from, half);
  const std::int64_t middle = time_when_stores_are_done();
  stream(to + half, from + half, size - half);
  const std::int64_t streamed = time_when_stores_are_done() - middle;

  // Streaming also makes the reader go to memory, so it has to win clearly.
  const bool streaming_won = 2 * (middle - start) > 3 * streamed;
  wins_in_a_row_ = streaming_won ? wins_in_a_row_ + 1 : 0;
  // A first win is checked again soon. Later trials are rare, since the plain stores before them are slow.
  until_trial_ = wins_in_a_row_ == 0 ? 4 << 20 : wins_in_a_row_ == 1 ? plain_before_trial : 32 << 20;
}

}  // namespace verbatim::transport::shm
