#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "datatype/kernels/places.hpp"
#include "datatype/kernels/program.hpp"
#include "datatype/kernels/squeeze.hpp"
#include "datatype/kernels/tiles.hpp"
#include "datatype/layout.hpp"
#include "datatype/normal_form.hpp"

namespace verbatim::datatype {

/// Fewer copies than this do not repay the set-up of a `Squeeze`.
inline constexpr std::size_t shortest_squeeze = 256;

/// How to copy one shape of a normal form.
struct Step {
  enum class Kind {
    block,       ///< consecutive bytes
    loop,        ///< `body` `count` times, `stride` apart
    index,       ///< `body` at each of `offsets`
    block_list,  ///< each of `blocks` in turn
    sequence,    ///< each of `items` in turn
  };

  /// Some consecutive pieces of a list: one that is a node, or several blocks.
  struct Item {
    std::size_t start;
    std::size_t offset;
    const Step* step;
  };

  Kind kind = Kind::block;
  std::size_t size = 0;
  const Step* body = nullptr;
  std::size_t count = 0;
  std::size_t stride = 0;
  std::vector<std::int32_t> offsets = {};
  std::span<const Piece> blocks = {};
  /// Where each of `blocks` starts in the packed stream of the node that they are part of.
  std::span<const std::int64_t> starts = {};
  std::vector<Item> items = {};

  /// Whole copies of a small shape go through its program, whatever its kind.
  std::optional<Program> program = {};
  Kernel<std::size_t> block_kernel = {};
  Kernel<std::span<const Piece>> block_list_kernel = {};

  // A loop may have one of these two ways to copy its bodies together.
  std::optional<Squeeze> squeeze = {};
  /// The bodies are columns of blocks, `cell` bytes wide, that lie side by side.
  std::optional<Kernel<Columns>> tile_kernel = {};
  std::size_t cell = 0;

  /// Whether a kernel copies this shape, without help from further steps.
  bool is_leaf() const { return program || kind == Kind::block || kind == Kind::block_list; }
};

/// The kernels chosen for a normal form, which must outlive it.
class Plan {
 public:
  Plan(const NormalForm& form, InstructionSet instructions);

  /// Copies `bytes` bytes, from byte `from` of the elements at `base`.
  template <Direction direction>
  void run(Address base, std::size_t from, std::size_t bytes, Address packed) const;

 private:
  std::deque<Step> steps_;
  /// The stream of all elements: a loop, or a block, without end.
  Step elements_;
  std::size_t first_byte_ = 0;
};

}  // namespace verbatim::datatype
