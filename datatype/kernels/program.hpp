#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "datatype/kernels/places.hpp"
#include "datatype/kernels/sieve.hpp"
#include "datatype/normal_form.hpp"

namespace verbatim::datatype {

/// One load and one store of 1, 2, 4, 8 or 16 bytes, at these offsets from the start of a shape.
struct Move {
  std::size_t width = 0;
  std::size_t memory = 0;
  std::size_t packed = 0;
};

/// As many moves as can keep their offsets in registers, widest first.
struct Pass {
  static constexpr std::size_t max_moves = 5;

  std::array<Move, max_moves> moves;
  /// The packed size of the whole shape.
  std::size_t pitch = 0;
  Kernel<Pass> kernel;
};

/// Copies a small shape, such as a short block or the fields of a struct, with the loads and stores that a compiler
/// would emit for it. A shape with more moves than one pass holds takes a sieve if it can, and otherwise several
/// passes over a few places at a time.
class Program {
 public:
  /// Empty if the blocks need more than `max_moves`.
  static std::optional<Program> compile(std::span<const Piece> blocks, std::size_t max_moves,
                                        InstructionSet instructions);

  template <Direction direction, class Places>
  void run(const Places& places, Address packed) const {
    if (passes_.size() > 1) return run_in_batches<direction>(places, packed);
    passes_[0].kernel.run<direction>(passes_[0], places, packed);
  }

 private:
  template <Direction direction, class Places>
  [[gnu::noinline]] void run_in_batches(const Places& places, Address packed) const {
    if (sieve_) return sieve_->kernel.run<direction>(*sieve_, places, packed);
    const std::size_t batch = batch_size(places);
    for (std::size_t row = 0; row < places.rows; ++row) {
      for (std::size_t first = 0; first < places.count; first += batch) {
        const Places some = places.row(row).slice(first, std::min(batch, places.count - first));
        for (const Pass& pass : passes_) pass.kernel.run<direction>(pass, some, packed);
        packed += some.count * passes_[0].pitch;
      }
    }
  }

  /// A batch must stay in the first-level cache, where places a large power of two apart compete for one set.
  static std::size_t batch_size(const Strided& places) { return places.stride % 1024 == 0 ? 8 : 64; }
  static std::size_t batch_size(const Listed&) { return 64; }

  std::vector<Pass> passes_;
  std::optional<Sieve> sieve_;
};

}  // namespace verbatim::datatype
