// Reduce, Allreduce and Reduce_scatter, which differ only in who takes the results. A barrier reduces nothing.
#include "lib/collectives/flat/algorithms.hpp"
#include "lib/collectives/host/call.hpp"

namespace verbatim::collectives::host {
namespace {

/// Sums go up the forest, and for all members down again. It takes the fewest steps.
Routine up_the_forest(Board& board, Buffer input, Buffer output, int root) {
  const Forest& forest = board.forest();
  const std::size_t size = input.size();
  const int reader = !forest.is_top() ? forest.parent : root == to_all ? Board::everyone : root;
  if (forest.children.empty()) {
    board.pack(input, co_await board.reserve(size, reader));
  } else {
    for (const int child : forest.children) board.take_operand(child, size, co_await board.read(child));
    board.operands[board.rank()] = board.packed(input);
    std::byte* room = co_await board.reserve(forest.of_subtree.sums * size, reader);
    for (const std::byte* sum : board.fold(forest.of_subtree, size))
      board.pack({sum, size}, std::exchange(room, room + size));
  }
  board.post(size);

  Buffer result;
  if (root == to_all ? forest.is_top() : root == board.rank()) {
    for (const int top : forest.tops) board.take_operand(top, size, co_await board.read(top));
    if (size > 0) result = {board.fold(forest.of_tops, size).front(), size};
    board.unpack(result.data(), output);
    board.note_that_all_posted();
  }
  board.next_round();
  if (root != to_all || forest.is_flat) co_return;

  if (!forest.is_top()) {
    const Post post = co_await board.read(forest.parent);
    result = {post.data, post.size};
    board.unpack(post.data, piece_of(output, 0, post.size));
    board.note_that_all_posted(/*rounds_ago=*/1);
  }
  if (!forest.children.empty()) {
    board.pack(result, co_await board.reserve(result.size()));
    board.post(size);
  }
  board.next_round();
}

class Barrier final : public Call {
 public:
  Barrier(Schedule& schedule, const Team& ranks) : Call(schedule, ranks, 0, /*synchronises=*/true) {}

 private:
  Routine on(Board& board) const override { return up_the_forest(board, {}, {}, to_all); }
  void by_messages(Schedule& schedule) const override { flat::barrier(schedule, team); }
};

class Reduce final : public Call {
 public:
  Reduce(Schedule& schedule, const Team& ranks, Algorithm algorithm, Reducing call)
      : Call(schedule, ranks, call.runs.count() * schedule.reduction().type().size, call.root < 0),
        algorithm_(algorithm),
        call_(std::move(call)),
        element_size_(schedule.reduction().type().size),
        input_(schedule.elements(call_.input, 0, call_.runs.count())),
        output_(schedule.elements(call_.output, 0, call_.runs.count())) {}

 private:
  Routine on(Board& board) const override {
    switch (algorithm_) {
      case Algorithm::shared_slices: return in_slices(board);
      case Algorithm::shared_chain: return along_chain(board);
      case Algorithm::shared_ring: return round_ring(board);
      default: return up_the_forest(board, input_, output_, call_.root);
    }
  }

  /// All post their inputs, and each adds up its own run of them. That is a pass more than the chain, but few waits.
  Routine in_slices(Board& board) const {
    const int size = team.size();
    const std::size_t most = std::min(elements_in_piece(largest_post / size, element_size_), call_.runs.longest());
    const std::size_t stride = most * element_size_;
    const bool is_one_copy = most == call_.runs.longest() && call_.runs.is_even();
    for (std::size_t at = 0; at < call_.runs.longest(); at += most) {
      std::byte* room = co_await board.reserve(is_one_copy ? input_.size() : size * stride);
      if (is_one_copy) board.pack(input_, room);
      for (int owner = 0; owner < size && !is_one_copy; ++owner)
        board.pack(piece(input_, owner, at, most), room + owner * stride);
      board.post(input_.size());
      for (int step = 0; step < size; ++step) {
        board.take_operand(behind(step), input_.size(), co_await board.read(behind(step)));
        board.operands[behind(step)] += team.rank * stride;
      }
      const std::size_t own_size = piece(input_, team.rank, at, most).size();
      const Buffer sum(own_size > 0 ? board.fold(board.forest().of_all, own_size).front() : nullptr, own_size);
      board.note_that_all_posted();
      board.next_round();
      if (call_.root == to_owners) {
        board.unpack(sum.data(), output_.slice(at * element_size_, own_size));
        continue;
      }

      board.pack(sum, co_await board.reserve(own_size, call_.root == to_all ? Board::everyone : call_.root));
      board.post(input_.size());
      for (int step = 0; step < size && (call_.root == to_all || call_.root == team.rank); ++step) {
        const Post post = co_await board.read(behind(step));
        board.unpack(post.data, piece_of(piece(output_, behind(step), at, most), 0, post.size));
      }
      board.next_round();
    }
  }

  /// Each piece goes from member to member, toward the root. Each adds to it straight from its input, which is never
  /// copied, and they work on different pieces at once. Unlike a ring, a chain adds every element in the same order.
  Routine along_chain(Board& board) const {
    const int source = behind(team.size() - 1);
    // The chain takes a piece's time for each member to fill, and each piece has a fixed cost.
    const std::size_t bytes = std::clamp(input_.size() / 2 / team.size(), largest_piece / 4, largest_piece);
    const std::size_t most = elements_in_piece(bytes, element_size_) * element_size_;
    for (std::size_t at = 0; at < input_.size(); at += most) {
      const Buffer operand = piece_of(input_, at, most), result = piece_of(output_, at, most);
      const bool is_root = team.rank == call_.root, is_in_output = is_root && result.is_host_array();
      std::byte* sum = result.data();
      if (!is_in_output) sum = co_await board.reserve(operand.size(), is_root ? team.rank : behind(1));
      if (source == call_.root) {
        board.pack(operand, sum);
      } else {
        board.take_operand(source, input_.size(), co_await board.read(source));
        board.combine(board.packed(operand), board.operands[source], sum, operand.size());
      }
      if (!is_in_output) board.post(input_.size());
      if (is_root && !is_in_output) board.unpack(sum, result);
      board.next_round();
    }
  }

  /// Each run has a chain of its own, which ends at its owner.
  Routine round_ring(Board& board) const {
    const int size = team.size();
    const std::size_t most = elements_in_piece(largest_piece, element_size_);
    for (std::size_t at = 0; at < call_.runs.longest(); at += most) {
      Buffer operand = piece(input_, behind(1), at, most);
      std::byte* sum = co_await board.reserve(operand.size(), behind(size - 1));
      board.pack(operand, sum);
      board.post(input_.size());
      for (int step = 2; step <= size; ++step) {
        operand = piece(input_, behind(step), at, most);
        board.take_operand(behind(1), input_.size(), co_await board.read(behind(1)));
        sum = co_await board.reserve(operand.size(), step == size ? team.rank : behind(size - 1),
                                     /*is_for_next_round=*/true);
        board.combine(board.operands[behind(1)], board.packed(operand), sum, operand.size());
        board.post(input_.size());
        board.next_round();
      }
      board.unpack(sum, output_.slice(at * element_size_, operand.size()));
      board.next_round();
    }
  }

  Buffer piece(const Buffer& buffer, int owner, std::size_t at, std::size_t most) const {
    const Run run = call_.runs[owner].piece(at, most);
    return buffer.slice(run.first * element_size_, run.count * element_size_);
  }

  void by_messages(Schedule& schedule) const override {
    if (algorithm_ == Algorithm::shared_ring) return flat::reduce_scatter_round_ring(schedule, team, call_);
    if (algorithm_ == Algorithm::shared_chain) {
      return flat::reduce_along_chain(schedule, team, call_.input, call_.output, call_.runs.count(), call_.root);
    }
    if (call_.root != to_all) return flat::reduce_up_hypercube(schedule, team, call_);
    const bool is_small = input_.size() < 8 << 10 || std::cmp_less(call_.runs.count(), team.size());
    (is_small ? flat::allreduce_by_doubling : flat::allreduce_by_halving)(schedule, team, call_.input, call_.output,
                                                                          call_.runs.count());
  }

  Algorithm algorithm_;
  Reducing call_;
  std::size_t element_size_;
  Buffer input_;
  Buffer output_;
};

}  // namespace

void barrier(Schedule& schedule, const Team& team) { schedule.run(std::make_unique<Barrier>(schedule, team)); }

void reduce(Schedule& schedule, const Team& team, Algorithm algorithm, Reducing call) {
  schedule.run(std::make_unique<Reduce>(schedule, team, algorithm, std::move(call)));
}

}  // namespace verbatim::collectives::host
