// The copy of contiguous bytes, of which one side is often in another core's cache.
#pragma once

#include <cstddef>
#include <cstring>

namespace verbatim::datatype {

/// Up to here the C library's copy is a loop of vectors, and beyond it may be the processor's string move.
inline constexpr std::size_t longest_short_copy = 2048;

enum class Copier { c_library, vectors, string_move };

/// For more than `longest_short_copy` bytes. On x86-64, `vectors` needs AVX2.
void copy_with(Copier copier, std::byte* to, const std::byte* from, std::size_t size);

/// Picks the copier for this processor and size.
void copy_many_bytes(std::byte* to, const std::byte* from, std::size_t size);

/// One or two words, the commonest of messages, are not worth a call. The pointers may be null if the size is 0.
[[gnu::always_inline]] inline void copy_bytes(std::byte* to, const std::byte* from, std::size_t size) {
  constexpr std::size_t word = 8;
  if (size - word <= word) {
    std::memcpy(to, from, word);
    std::memcpy(to + size - word, from + size - word, word);
  } else if (size > longest_short_copy) {
    copy_many_bytes(to, from, size);
  } else if (size > 0) {
    std::memcpy(to, from, size);
  }
}

}  // namespace verbatim::datatype
