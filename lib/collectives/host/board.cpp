#include "lib/collectives/host/board.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace verbatim::collectives::host {
namespace {

constexpr std::size_t ring_size = sizeof(Share::ring);

bool fits_header(std::size_t size) { return size <= sizeof(PostHeader::data); }
std::size_t room_in_ring(std::size_t size) { return fits_header(size) ? 0 : (size + 127) / 128 * 128; }

[[noreturn]] void fail_out_of_step(protocols::PeerId peer) {
  throw std::runtime_error("world rank " + std::to_string(index_of(peer)) +
                           " is in another collective than this rank; all ranks must call a communicator's collectives "
                           "in one order, with the same root and sizes");
}

}  // namespace

Board::Board(std::shared_ptr<Arena> arena, std::vector<Share*> shares, std::span<const Place> places, int own)
    : operands(shares.size()),
      arena_(std::move(arena)),
      shares_(std::move(shares)),
      own_(own),
      own_share_(*shares_[own]),
      forest_(places, own) {}

Board::~Board() {
  for (Share* share : shares_) --share->users;
}

bool Board::run(const Routine& routine, Schedule& schedule, const objects::Team& team) {
  if (arena_->waiting_boards.is_member(*this)) return false;
  schedule_ = &schedule;
  team_ = &team;
  if (!routine.resume()) return false;
  ++arena_->calls;
  return true;
}

Post Board::awaited_post() {
  const Share* share = shares_[awaited_member_];
  const PostHeader& header = share->headers[header_];
  if (header.tag != schedule_->tag() || header.round.load(std::memory_order_relaxed) != round_) [[unlikely]]
    fail_out_of_step(team_->peers[awaited_member_]);
  return {reinterpret_cast<const std::byte*>(share) + header.offset, header.size, header.total};
}

bool Board::find_room() {
  Room& wanted = *wanted_room_;
  const std::size_t size = room_in_ring(wanted.size);
  const std::uint64_t next_lap = (ring_end_ + ring_size - 1) / ring_size * ring_size;
  for (;; ++posts_read_) {
    // Going back to the start as soon as there is room keeps small posts within a few warm pages.
    wanted.position = next_lap;
    if (posts_read_ == posts_) return true;
    const Room& oldest = unread_[posts_read_ % unread_.size()];
    if (oldest.round <= all_finished_) continue;
    if (oldest.round + header_count > wanted.round) {
      if (size > 0 && next_lap + size <= oldest.position + ring_size) return true;
      wanted.position = ring_end_;
      if (ring_end_ + size <= std::min(next_lap, oldest.position + ring_size)) return true;
    }
    if (!has_been_read(oldest)) return false;
  }
}

/// If not, it waits for a member that has yet to read it.
bool Board::has_been_read(const Room& room) {
  const bool is_for_all = room.reader == everyone;
  std::uint64_t slowest = UINT64_MAX;
  for (int member = is_for_all ? 0 : room.reader; member < (is_for_all ? size() : room.reader + 1); ++member) {
    slowest = std::min(slowest, shares_[member]->finished.load(std::memory_order_acquire));
    if (slowest >= room.round) continue;
    wait_for(member, shares_[member]->finished, room.round);
    return false;
  }
  if (is_for_all) all_finished_ = slowest;
  return true;
}

std::byte* Board::reserved_room() {
  reserved_ = *wanted_room_;
  return reserved_data();
}

PostHeader& Board::reserved_header() const {
  return own_share_.headers[reserved_.round == round_ ? header_ : (header_ + 1) % header_count];
}

std::byte* Board::reserved_data() const {
  return fits_header(reserved_.size) ? reserved_header().data.data() : &own_share_.ring[reserved_.position % ring_size];
}

void Board::post(std::size_t total) {
  unread_[posts_++ % unread_.size()] = reserved_;
  ring_end_ = reserved_.position + room_in_ring(reserved_.size);
  PostHeader& header = reserved_header();
  header.offset = static_cast<std::uint32_t>(reserved_data() - reinterpret_cast<std::byte*>(&own_share_));
  header.size = static_cast<std::uint32_t>(reserved_.size);
  header.total = total;
  header.tag = schedule_->tag();
  header.round.store(reserved_.round, std::memory_order_release);
  wake_sleepers();
}

void Board::next_round() {
  own_share_.finished.store(round_++, std::memory_order_release);
  header_ = header_ + 1 == header_count ? 0 : header_ + 1;
  wake_sleepers();
}

/// As with a packet, there is no fence before this look. A member that falls asleep just then wakes at its timeout.
void Board::wake_sleepers() const {
  if (!own_share_.has_sleeper.load(std::memory_order_relaxed) || !own_share_.has_sleeper.exchange(false)) [[likely]]
    return;
  for (int member = 0; member < size(); ++member) {
    const protocols::PeerId peer = team_->peers[member];
    if (member != own_ && shares_[member]->awaited == own_) arena_->worker.options().transport_for(peer).wake(peer);
  }
}

void Board::begin_waiting() {
  arena_->waiting_boards.push_back(*this);
  arena_->worker.schedule(*this);
}

void Board::advance() {
  if (!is_ready()) return arena_->worker.schedule(*this);
  arena_->waiting_boards.remove(*this);
  arena_->worker.note_progress();
  if (schedule_->waiter()) schedule_->waiter()->wake();
}

protocols::Sleep Board::prepare_for_sleep() {
  if (!awaited_word_) return protocols::Sleep::not_at_all;
  own_share_.awaited = awaited_member_;
  shares_[awaited_member_]->has_sleeper = true;
  return *awaited_word_ < awaited_value_ ? protocols::Sleep::until_woken : protocols::Sleep::not_at_all;
}

std::span<const std::byte* const> Board::fold(const Fold& fold, std::size_t size) {
  if (size == 0) return {};
  if (sums_.size() < fold.depth * size) sums_.resize(fold.depth * size);
  stack_.resize(fold.depth);
  std::size_t depth = 0;
  for (const Fold::Step& step : fold.steps) {
    const std::byte* top = operands[step.member] + step.index * size;
    for (int merges = step.merges; merges > 0; --merges) {
      std::byte* sum = sums_.data() + --depth * size;
      combine(stack_[depth], top, sum, size);
      top = sum;
    }
    stack_[depth++] = top;
  }
  return {stack_.data(), depth};
}

const std::byte* Board::packed(const Buffer& buffer) {
  if (buffer.is_host_array()) return buffer.data();
  if (packed_.size() < buffer.size()) packed_.resize(buffer.size());
  pack(buffer, packed_.data());
  return packed_.data();
}

}  // namespace verbatim::collectives::host
