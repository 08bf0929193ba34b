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

/// Newer releases of glibc never use this instruction on AMD.
void copy_by_string_move(std::byte* to, const std::byte* from, std::size_t size) {
#ifdef __x86_64__
  asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
#else
  std::memcpy(to, from, size);
#endif
}

/// Over lines that another core holds, the string move takes up to twice as long as vectors on Zen 3 and 4, but as
/// little as a third as long on Zen 5.
Copier copier_for_this_processor([[maybe_unused]] const std::byte* to, [[maybe_unused]] const std::byte* from) {
#ifdef __x86_64__
  if (__builtin_cpu_is("amd")) {
#ifndef VERBATIM_SANITIZED  // Sanitizers cannot see into assembly.
    // GCC 12 has no name for Zen 5, which is AMD's first with this extension.
    if (__builtin_cpu_supports("avx512vp2intersect") &&
        !stalls_string_move(reinterpret_cast<Address>(to), reinterpret_cast<Address>(from)))
      return Copier::string_move;
#endif
    if (__builtin_cpu_supports("avx2")) return Copier::vectors;
  }
#endif
  return Copier::c_library;
}

}  // namespace

bool stalls_string_move([[maybe_unused]] std::uintptr_t to, [[maybe_unused]] std::uintptr_t from) {
#ifdef __x86_64__
  return (to - from - 1) % 4096 < 31 && __builtin_cpu_is("amd");
#else
  return false;
#endif
}

void copy_with(Copier copier, std::byte* to, const std::byte* from, std::size_t size) {
  if (copier == Copier::vectors) {
    copy_by_vectors(reinterpret_cast<Address>(to), reinterpret_cast<Address>(from), size);
  } else if (copier == Copier::string_move) {
    copy_by_string_move(to, from, size);
  } else {
    std::memcpy(to, from, size);
  }
}

void copy_many_bytes(std::byte* to, const std::byte* from, std::size_t size) {
  // Beyond this the C library knows best, since it may bypass the cache, and no longer takes the string move on AMD.
  constexpr std::size_t longest = 1 << 20;
  copy_with(size <= longest ? copier_for_this_processor(to, from) : Copier::c_library, to, from, size);
}

}  // namespace verbatim::datatype
