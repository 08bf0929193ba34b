#include "datatype/kernels/bytes.hpp"

#include <array>

#include "datatype/kernels/dispatch.hpp"

namespace verbatim::datatype {
namespace {

constexpr std::size_t vector = 32;
constexpr std::size_t stride = 4 * vector;

/// The loads go first, since one would wait for an earlier store to the same place in another page.
[[gnu::always_inline]] inline void move_stride(Address to, Address from) {
  std::array<Vector<vector>, stride / vector> values;
#pragma GCC unroll 4
  for (std::size_t at = 0; at < stride; at += vector) load(values[at / vector], from + at);
#pragma GCC unroll 4
  for (std::size_t at = 0; at < stride; at += vector) store(values[at / vector], to + at);
}

/// All stores but those of the first and the last stride are aligned.
[[VERBATIM_AVX2]] void copy_by_vectors(Address to, Address from, std::size_t size) {
  const std::size_t last = size - stride;
  move_stride(to, from);
  for (std::size_t at = stride - to % vector; at < last; at += stride) move_stride(to + at, from + at);
  move_stride(to + last, from + last);
}

/// AMD's string move takes up to twice as long as vectors do over lines that another core holds.
bool prefers_vectors() {
#ifdef __x86_64__
  return __builtin_cpu_is("amd") && __builtin_cpu_supports("avx2");
#else
  return false;
#endif
}

}  // namespace

void copy_many_bytes(std::byte* to, const std::byte* from, std::size_t size) {
  // No packet is longer than this. The C library knows when a copy should bypass the cache.
  constexpr std::size_t longest = 128 << 10;
  if (size <= longest && prefers_vectors()) {
    copy_by_vectors(reinterpret_cast<Address>(to), reinterpret_cast<Address>(from), size);
  } else {
    std::memcpy(to, from, size);
  }
}

}  // namespace verbatim::datatype
