#include "datatype/kernels/triples.hpp"

#include <cstdint>

namespace verbatim::datatype {
namespace {

// These are plain loops, because compilers know the best shuffles for three.
template <class Cell>
[[gnu::noinline]] void interleave(const std::byte* x, const std::byte* y, const std::byte* z,
                                  std::byte* __restrict triples, std::size_t count) {
  for (std::size_t at = 0; at < count * sizeof(Cell); at += sizeof(Cell)) {
    std::memcpy(triples + 3 * at, x + at, sizeof(Cell));
    std::memcpy(triples + 3 * at + sizeof(Cell), y + at, sizeof(Cell));
    std::memcpy(triples + 3 * at + 2 * sizeof(Cell), z + at, sizeof(Cell));
  }
}

template <class Cell>
[[gnu::noinline]] void separate(std::byte* __restrict x, std::byte* __restrict y, std::byte* __restrict z,
                                const std::byte* triples, std::size_t count) {
  for (std::size_t at = 0; at < count * sizeof(Cell); at += sizeof(Cell)) {
    std::memcpy(x + at, triples + 3 * at, sizeof(Cell));
    std::memcpy(y + at, triples + 3 * at + sizeof(Cell), sizeof(Cell));
    std::memcpy(z + at, triples + 3 * at + 2 * sizeof(Cell), sizeof(Cell));
  }
}

std::byte* bytes_at(Address address) { return reinterpret_cast<std::byte*>(address); }

}  // namespace

void interleave_triples(std::size_t width, const std::array<Address, 3>& arrays, Address triples, std::size_t count) {
  (width == 4 ? interleave<std::uint32_t> : interleave<std::uint64_t>)(bytes_at(arrays[0]), bytes_at(arrays[1]),
                                                                       bytes_at(arrays[2]), bytes_at(triples), count);
}

void separate_triples(std::size_t width, const std::array<Address, 3>& arrays, Address triples, std::size_t count) {
  (width == 4 ? separate<std::uint32_t> : separate<std::uint64_t>)(bytes_at(arrays[0]), bytes_at(arrays[1]),
                                                                   bytes_at(arrays[2]), bytes_at(triples), count);
}

}  // namespace verbatim::datatype
