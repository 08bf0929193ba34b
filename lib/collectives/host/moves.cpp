// The collectives that only move data. Each byte is copied onto the board once, and off it once by each reader.
#include <algorithm>

#include "lib/collectives/flat/algorithms.hpp"
#include "lib/collectives/host/call.hpp"

namespace verbatim::collectives::host {
namespace {

class Broadcast final : public Call {
 public:
  Broadcast(Schedule& schedule, const Team& ranks, const Buffer& buffer, int root)
      : Call(schedule, ranks, is_large(ranks, buffer) ? buffer.size() : 0, /*synchronises=*/false),
        buffer_(buffer),
        root_(root) {}

 private:
  static constexpr std::size_t piece = 32 << 10;

  /// Below this nothing depends on the size, since some programs give the other ranks a larger one than the root.
  static bool is_large(const Team& ranks, const Buffer& buffer) {
    return ranks.size() > 4 && buffer.size() >= piece * ranks.size();
  }

  Routine on(Board& board) const override { return team.rank == root_ ? send(board) : receive(board); }

  Routine send(Board& board) const {
    for (std::size_t at = 0; at == 0 || at < buffer_.size(); at += piece) {
      const Buffer part = piece_of(buffer_, at, piece);
      board.pack(part, co_await board.reserve(part.size()));
      board.post(buffer_.size());
      board.next_round();
    }
  }

  /// The news goes down the forest, with the data if that fits a header. It is the root's size that counts.
  Routine receive(Board& board) const {
    const Forest& forest = board.forest();
    Post post = co_await board.read(forest.is_top() ? root_ : forest.parent);
    const std::size_t total = post.total;
    const bool came_along = total <= sizeof(PostHeader::data);
    board.check_size(buffer_.size(), post);
    if (!forest.children.empty()) {
      const Buffer passed(post.data, came_along ? total : 0);
      board.pack(passed, co_await board.reserve(passed.size()));
      board.post(total);
    }
    for (std::size_t at = 0; at == 0 || at < total; at += piece) {
      if (!came_along) post = co_await board.read(root_);
      board.unpack(post.data, piece_of(buffer_, at, post.size));
      board.next_round();
    }
  }

  void by_messages(Schedule& schedule) const override {
    if (is_large(team, buffer_)) return collectives::broadcast(schedule, team, buffer_, root_);
    flat::broadcast_down_tree(schedule, team, buffer_, root_);
  }

  Buffer buffer_;
  int root_;
};

class Allgather final : public Call {
 public:
  Allgather(Schedule& schedule, const Team& ranks, const std::optional<Buffer>& own, const Blocks& all)
      : Call(schedule, ranks, all.total(ranks.size()), /*synchronises=*/true), own_(own), all_(all) {}

 private:
  Routine on(Board& board) const override {
    constexpr std::size_t piece = largest_post / 2;
    const Buffer own = own_.value_or(all_[team.rank]);
    std::size_t longest = 0;
    for (int member = 0; member < (all_.is_regular() ? 1 : team.size()); ++member)
      longest = std::max(longest, all_[member].size());

    for (std::size_t at = 0; at == 0 || at < longest; at += piece) {
      const Buffer part = piece_of(own, at, piece);
      board.pack(part, co_await board.reserve(part.size()));
      board.post(own.size());
      for (int step = own_ ? 0 : 1; step < team.size(); ++step) {
        const int member = behind(step);
        const Post post = co_await board.read(member);
        const Buffer block = all_[member];
        board.check_size(block.size(), post);
        board.unpack(post.data, piece_of(block, at, post.size));
      }
      board.note_that_all_posted();
      board.next_round();
    }
  }

  void by_messages(Schedule& schedule) const override { collectives::allgather(schedule, team, own_, all_); }

  std::optional<Buffer> own_;
  Blocks all_;
};

/// A post has a piece of each of its writer's blocks.
class Alltoall final : public Call {
 public:
  Alltoall(Schedule& schedule, const Team& ranks, const std::optional<Blocks>& outgoing, const Blocks& incoming)
      : Call(schedule, ranks, incoming.total(ranks.size()), /*synchronises=*/true),
        outgoing_(outgoing),
        incoming_(incoming) {}

 private:
  Routine on(Board& board) const override {
    const Blocks& outgoing = outgoing_ ? *outgoing_ : incoming_;
    const std::size_t size = team.size(), sent = outgoing[0].size(), block = incoming_[0].size();
    const std::size_t most = std::bit_floor(largest_post / size);
    for (std::size_t at = 0; at < block; at += most) {
      const std::size_t piece = piece_of(outgoing[0], at, most).size();
      std::byte* room = co_await board.reserve(size * piece);
      const bool is_one_copy = piece == sent && outgoing.is_packed() && size * piece <= 4 << 10;
      if (is_one_copy) board.pack({outgoing[0].data(), size * piece}, room);
      for (int member = 0; !is_one_copy && member < team.size(); ++member) {
        if (member != team.rank) board.pack(piece_of(outgoing[member], at, piece), room + member * piece);
      }
      board.post(sent);
      for (int step = 1; step < team.size(); ++step) {
        const int member = behind(step);
        const Post post = co_await board.read(member);
        const std::size_t length = post.total == sent ? piece : post.size / size;
        board.check_size(block, post);
        board.unpack(post.data + team.rank * length, piece_of(incoming_[member], at, length));
      }
      board.note_that_all_posted();
      board.next_round();
    }
    if (outgoing_) datatype::copy(piece_of(outgoing[team.rank], 0, block), incoming_[team.rank]);
  }

  void by_messages(Schedule& schedule) const override { collectives::alltoall(schedule, team, outgoing_, incoming_); }

  std::optional<Blocks> outgoing_;
  Blocks incoming_;
};

}  // namespace

void broadcast(Schedule& schedule, const Team& team, const Buffer& buffer, int root) {
  schedule.run(std::make_unique<Broadcast>(schedule, team, buffer, root));
}

void allgather(Schedule& schedule, const Team& team, const std::optional<Buffer>& own, const Blocks& all) {
  schedule.run(std::make_unique<Allgather>(schedule, team, own, all));
}

void alltoall(Schedule& schedule, const Team& team, const std::optional<Blocks>& outgoing, const Blocks& incoming) {
  schedule.run(std::make_unique<Alltoall>(schedule, team, outgoing, incoming));
}

}  // namespace verbatim::collectives::host
