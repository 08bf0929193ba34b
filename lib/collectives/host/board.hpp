// Where the members of a host post data for each other. A collective is a number of rounds, the same on all members.
// In each, a member may make one post in its own share, and read those of any others. Its memory is used again once
// the readers have finished that round.
#pragma once

#include <coroutine>
#include <vector>

#include "lib/collectives/host/forest.hpp"
#include "lib/collectives/routine.hpp"

namespace verbatim::collectives::host {

struct Post {
  const std::byte* data;
  std::size_t size;
  std::size_t total;  ///< The size of the buffer that it is a part of.
};

/// The link is for the arena's list of those that wait.
class Board final : public protocols::Link<Board>, private protocols::Work {
  template <class Result, Result (Board::*result)()>
  struct Wait {
    Board& board;
    bool await_ready() const { return board.is_ready() && !board.schedule_->has_running_branch(); }
    void await_suspend(std::coroutine_handle<> /*routine*/) const { board.begin_waiting(); }
    Result await_resume() const { return (board.*result)(); }
  };
  Post awaited_post();
  std::byte* reserved_room();

 public:
  static constexpr int everyone = -1;

  /// The members' shares and places are in the order of the team.
  Board(std::shared_ptr<Arena> arena, std::vector<Share*> shares, std::span<const Place> places, int own);
  ~Board();

  /// Goes on with a routine if it can. Returns whether that has ended. The team is that of all members.
  bool run(const Routine& routine, Schedule& schedule, const objects::Team& team);
  /// The member and the collective that it waits for, as if it were a message.
  protocols::Selector awaited() const { return team_->from(awaited_member_, schedule_->tag()); }

  int size() const { return static_cast<int>(shares_.size()); }
  int rank() const { return own_; }
  const Forest& forest() const { return forest_; }

  /// To be awaited: the member's post of this round.
  Wait<Post, &Board::awaited_post> read(int member) {
    wanted_room_.reset();
    wait_for(member, shares_[member]->headers[header_].round, round_);
    return {*this};
  }
  /// To be awaited: room for a post, which only `reader` will read. One that is for the next round may be made while
  /// this round is being read, if neither is over a third of the ring.
  Wait<std::byte*, &Board::reserved_room> reserve(std::size_t size, int reader = everyone,
                                                  bool is_for_next_round = false) {
    wanted_room_ = {round_ + is_for_next_round, 0, size, reader};
    awaited_word_ = nullptr;
    return {*this};
  }
  void post(std::size_t total);
  /// This member has read all that it will of this round.
  void next_round();
  /// Every member has posted in the round that lies so many back. That saves asking them how far they are.
  void note_that_all_posted(int rounds_ago = 0) { all_finished_ = std::max(all_finished_, round_ - 1 - rounds_ago); }

  // Copies and reductions go through these, to be counted.
  void pack(const Buffer& from, std::byte* to) {
    from.pack(0, {to, from.size()});
    arena_->bytes += from.size();
  }
  void unpack(const std::byte* from, const Buffer& to) {
    to.unpack(0, {from, to.size()});
    arena_->bytes += to.size();
  }
  void combine(const std::byte* left, const std::byte* right, std::byte* out, std::size_t size) {
    schedule_->reduction().combine_packed(left, right, out, size, arena_->spare_memory);
    arena_->bytes += size;
  }
  void check_size(std::size_t expected, const Post& post) {
    if (post.total != expected) schedule_->note_size(expected, post.total);
  }

  /// A place for each member, for a routine to note its post in.
  std::vector<const std::byte*> operands;
  void take_operand(int member, std::size_t expected, const Post& post) {
    check_size(expected, post);
    operands[member] = post.data;
  }
  /// Runs the fold on `size` bytes of each of the `operands`. Returns its sums, which last until the next.
  std::span<const std::byte* const> fold(const Fold& fold, std::size_t size);
  /// The buffer's bytes, in place if they are contiguous, and otherwise in a copy that lasts until the next.
  const std::byte* packed(const Buffer& buffer);

 private:
  /// A post of this member's. Positions in the ring only rise.
  struct Room {
    std::uint64_t round;
    std::uint64_t position;
    std::size_t size;
    int reader;
  };
  static constexpr std::size_t header_count = std::tuple_size_v<decltype(Share::headers)>;

  void wait_for(int member, const std::atomic<std::uint64_t>& word, std::uint64_t least) {
    awaited_member_ = member;
    awaited_word_ = &word;
    awaited_value_ = least;
  }
  bool is_ready() {
    if (awaited_word_ && awaited_word_->load(std::memory_order_acquire) < awaited_value_) return false;
    return !wanted_room_ || find_room();
  }
  bool find_room();
  PostHeader& reserved_header() const;
  std::byte* reserved_data() const;
  bool has_been_read(const Room& room);
  void begin_waiting();
  void advance() override;
  protocols::Sleep prepare_for_sleep() override;
  void wake_sleepers() const;

  std::shared_ptr<Arena> arena_;
  std::vector<Share*> shares_;
  int own_;
  Share& own_share_;
  Forest forest_;
  Schedule* schedule_ = nullptr;
  const objects::Team* team_ = nullptr;

  std::uint64_t round_ = 1;
  std::size_t header_ = 0;  ///< This round's.
  std::uint64_t all_finished_ = 0;

  /// The posts that some member may still read, oldest first.
  std::array<Room, 64> unread_{};
  std::size_t posts_ = 0;
  std::size_t posts_read_ = 0;
  std::uint64_t ring_end_ = 0;

  int awaited_member_ = 0;
  const std::atomic<std::uint64_t>* awaited_word_ = nullptr;
  std::uint64_t awaited_value_ = 0;
  std::optional<Room> wanted_room_;
  Room reserved_{};

  std::vector<const std::byte*> stack_;
  std::vector<std::byte> sums_;
  std::vector<std::byte> packed_;
};

}  // namespace verbatim::collectives::host
