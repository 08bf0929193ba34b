// The copy of contiguous bytes, of which one side is often in another core's cache.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace verbatim::datatype {

/// Up to here the C library's copy is a loop of vectors, and beyond it may be the processor's string move.
inline constexpr std::size_t longest_short_copy = 2048;

enum class Copier { c_library, vectors, string_move };

/// For more than `longest_short_copy` bytes. On x86-64, `vectors` needs AVX2.
void copy_with(Copier copier, std::byte* to, const std::byte* from, std::size_t size);

/// Whether the target lies just ahead of the source in its page. Zen 3's string move, which `memcpy` and the kernel
/// use, then takes 15 to 30 times as long.
bool stalls_string_move(std::uintptr_t to, std::uintptr_t from);

/// Picks the copier for this processor and size.
void copy_many_bytes(std::byte* to, const std::byte* from, std::size_t size);

/// One or two words, the commonest of messages, are not worth a call. The pointers may be null if the size is 0.
/// 4 or 8 bytes are touched once, which `memcpy` does not promise: programs put such a word to release a lock that
/// others swap.
[[gnu::always_inline]] inline void copy_bytes(std::byte* to, const std::byte* from, std::size_t size) {
  constexpr std::size_t word = 8;
  if (size - word <= word) {
    std::memcpy(to, from, word);
    if (size > word) std::memcpy(to + size - word, from + size - word, word);
  } else if (size > longest_short_copy) {
    copy_many_bytes(to, from, size);
  } else if (size == 4) {
    std::memcpy(to, from, 4);
  } else if (size > 0) {
    std::memcpy(to, from, size);
  }
}

}  // namespace verbatim::datatype
