#include "lib/io/two_phase.hpp"

#include <algorithm>
#include <bit>

#include "lib/collectives/algorithms.hpp"
#include "lib/io/agreement.hpp"
#include "lib/runtime/counters.hpp"
#include "lib/runtime/teams.hpp"

namespace verbatim::io {

TwoPhase::TwoPhase(Activity& activity, File& file, const Transfer& transfer)
    : activity_(activity),
      file_(file),
      transfer_(transfer),
      writes_(transfer.direction == Direction::write),
      team_(runtime::team_without_board(activity.process, file.communicator())),
      summary_tag_(file.communicator().next_collective_tag()),
      exchange_tag_(file.communicator().next_collective_tag()),
      agreement_tags_(file.next_tags()) {}

Steps TwoPhase::run(std::optional<std::size_t>& moved) {
  const Places& places = transfer_.places;
  summaries_.resize(team_.size());
  if (!places.empty())
    summaries_[team_.rank] = {places.begin(), places.end(), places.size(), places.runs(), transfer_.is_in_order};
  runtime::BorrowedSchedule schedule(activity_.process);
  activity_.prepare(schedule, summary_tag_);
  const Buffer all(summaries_.data(), summaries_.size() * sizeof(Summary));
  collectives::allgather(*schedule, team_, std::nullopt, collectives::Blocks::packed(all, sizeof(Summary)));
  co_await activity_.until_done(schedule);
  if (!pays()) co_return;

  cut_domains();
  co_await activity_.call(make_room());
  if (activity_.failure) {
    moved = 0;
    co_return;
  }
  find_streams();
  co_await activity_.call(exchange_layouts());
  std::size_t rounds = 0;
  for (std::optional<std::size_t> round = next_round(); round; round = next_round(), ++rounds) {
    co_await activity_.call(begin_round(*round, rounds % 2));
    if (rounds > 0) co_await activity_.call(end_round((rounds - 1) % 2));
  }
  if (rounds > 0) co_await activity_.call(end_round((rounds - 1) % 2));
  // A rank's write has ended only when its aggregators' have.
  co_await activity_.call(agree_on_failure(activity_, file_.communicator(), agreement_tags_));
  moved = writes_ ? places.size() : bytes_read_;
  if (!activity_.failure)
    runtime::file_traffic().add(writes_ ? runtime::FileEvent::two_phase_write : runtime::FileEvent::two_phase_read,
                                *moved);
}

bool TwoPhase::pays() const {
  std::vector<std::pair<Offset, Offset>> ranges;
  std::size_t size = 0, runs = 0;
  for (const Summary& summary : summaries_) {
    if (!summary.is_in_order) return false;
    if (summary.size > 0) ranges.emplace_back(summary.begin, summary.end);
    size += summary.size;
    runs += summary.runs;
  }
  if (ranges.empty()) return false;
  if (file_.two_phases_for(transfer_.direction) == Choice::enable) return true;
  std::ranges::sort(ranges);
  const bool interleave = std::ranges::adjacent_find(ranges, [](const auto& one, const auto& next) {
                            return next.first < one.second;
                          }) != ranges.end();
  // Runs as long as the file system's blocks gain nothing from an exchange that copies them once more. A write's system
  // call costs more than a read's, and takes a longer run to hide.
  const std::size_t long_run = std::max<std::size_t>(file_.hints().collective.block_size, writes_ ? 32 << 10 : 0);
  return interleave && size / runs < long_run;
}

void TwoPhase::cut_domains() {
  const CollectiveHints& hints = file_.hints().collective;
  Offset begin = INT64_MAX, end = 0;
  for (const Summary& summary : summaries_) {
    if (summary.size == 0) continue;
    begin = std::min(begin, summary.begin);
    end = std::max(end, summary.end);
  }
  origin_ = begin - begin % static_cast<Offset>(hints.block_size);
  const std::size_t stretch = end - origin_;
  // A small access needs few aggregators.
  const std::size_t least = std::min<std::size_t>(hints.buffer_size, 64 << 10);
  const std::size_t fair = std::max((stretch - 1) / hints.aggregators + 1, least);
  domain_size_ = ((fair - 1) / hints.block_size + 1) * hints.block_size;
  domains_ = (stretch - 1) / domain_size_ + 1;
}

/// In the midst of the rounds, an aggregator that lacked memory could not take what the others have sent.
Steps TwoPhase::make_room() {
  const File::ChunkRoom had = file_.chunk_room;
  const std::size_t size = std::min(file_.hints().collective.buffer_size, std::bit_ceil(domain_size_));
  if (size <= had.size && domains_ <= had.aggregators) co_return;
  const File::ChunkRoom room{std::max(size, had.size), std::max(domains_, had.aggregators)};
  activity_.attempt([&] {
    for (std::size_t index = 0; index < room.aggregators; ++index) {
      if (file_.aggregators().rank_of(index) != team_.rank) continue;
      for (Chunk& chunk : file_.chunks) chunk.reserve(room.size);
    }
  });
  co_await activity_.call(agree_on_failure(activity_, file_.communicator(), agreement_tags_));
  file_.chunk_room = activity_.failure ? File::ChunkRoom{} : room;
}

Offset TwoPhase::offset_in(std::size_t domain, std::size_t distance) const {
  const std::size_t start = origin_ + domain * domain_size_;
  return static_cast<Offset>(start + std::min({distance, domain_size_, INT64_MAX - start}));
}

/// Both ends judge from a rank's range alone, so a stream may turn out to be empty.
void TwoPhase::find_streams() {
  const auto reaches = [&](int rank, std::size_t domain) {
    const Summary& summary = summaries_[rank];
    return summary.size > 0 && domain_of(summary.begin) <= domain && domain <= domain_of(summary.end - 1);
  };
  std::size_t at = 0;
  for (std::size_t domain = 0; domain < domains_; ++domain) {
    const int aggregator = file_.aggregators().rank_of(domain);
    if (reaches(team_.rank, domain)) {
      const std::size_t end = transfer_.places.bytes_before(offset_in(domain, domain_size_));
      own_.push_back({aggregator, domain, transfer_.places.slice(at, end - at), at});
      at = end;
    }
    for (int rank = 0; aggregator == team_.rank && rank < team_.size(); ++rank) {
      if (reaches(rank, domain)) clients_.push_back({rank, domain});
    }
  }
}

Steps TwoPhase::exchange_layouts() {
  Messages& outgoing = messages_[0];
  Messages& incoming = messages_[1];
  std::vector<std::vector<std::byte>> sent(own_.size()), received(clients_.size());
  std::vector<std::size_t> sent_sizes(own_.size()), received_sizes(clients_.size());
  for (std::size_t index = 0; index < own_.size(); ++index) {
    Stream& stream = own_[index];
    if (!stream.rest.empty()) sent[index] = stream.rest.trimmed().serialize();
    sent_sizes[index] = sent[index].size();
    send(outgoing, stream.peer, {&sent_sizes[index], sizeof(std::size_t)});
    if (!sent[index].empty()) send(outgoing, stream.peer, {sent[index].data(), sent[index].size()});
  }
  for (std::size_t index = 0; index < clients_.size(); ++index) {
    receive(incoming, clients_[index].peer, {&received_sizes[index], sizeof(std::size_t)});
  }
  co_await arrival_of(incoming);
  for (std::size_t index = 0; index < clients_.size(); ++index) {
    received[index].resize(received_sizes[index]);
    if (!received[index].empty())
      receive(incoming, clients_[index].peer, {received[index].data(), received[index].size()});
  }
  co_await arrival_of(incoming);
  for (std::size_t index = 0; index < clients_.size(); ++index) {
    if (!received[index].empty()) clients_[index].rest = Places::parse(received[index]);
  }
  co_await arrival_of(outgoing);
  bytes_read_ = 0;
}

std::optional<std::size_t> TwoPhase::next_round() const {
  std::optional<std::size_t> first;
  for (const std::vector<Stream>* streams : {&own_, &clients_}) {
    for (const Stream& stream : *streams) {
      if (stream.rest.empty()) continue;
      const std::size_t round =
          (stream.rest.begin() - offset_in(stream.domain, 0)) / file_.hints().collective.buffer_size;
      first = std::min(first.value_or(round), round);
    }
  }
  return first;
}

Places TwoPhase::take_part(Stream& stream, std::size_t round) const {
  const std::size_t chunk_size = file_.hints().collective.buffer_size;
  const Places most = stream.rest.slice(0, std::min(chunk_size, stream.rest.size()));
  Places part = most.slice(0, most.bytes_before(offset_in(stream.domain, (round + 1) * chunk_size)));
  stream.rest = stream.rest.slice(part.size(), stream.rest.size() - part.size());
  stream.at += part.size();
  return part;
}

Steps TwoPhase::begin_round(std::size_t round, std::size_t slot) {
  Chunk& chunk = file_.chunks[slot];
  Messages& messages = messages_[slot];
  std::vector<Chunk::Share> shares;
  for (Stream& stream : clients_) {
    const Places part = take_part(stream, round);
    if (part.empty()) continue;
    // To move long blocks in place, a transport registers all that their layout spans, so that should be the chunk.
    constexpr std::size_t long_block = 256;
    shares.push_back({stream.peer, part.size() / part.runs() >= long_block ? part.trimmed() : part});
  }
  chunk.reset(std::move(shares));
  // Receives go up first, so that senders find them ready.
  if (writes_) {
    for (const Chunk::Share& share : chunk.shares()) receive(messages, share.rank, chunk.memory_of(share));
  }
  for (Stream& stream : own_) {
    const std::size_t at = stream.at;
    const Buffer memory = transfer_.memory.slice(at, take_part(stream, round).size());
    if (memory.size() > 0) writes_ ? send(messages, stream.peer, memory) : receive(messages, stream.peer, memory);
  }
  if (writes_ || chunk.shares().empty()) co_return;
  if (!activity_.failure)
    co_await activity_.on_disk([&] { chunk.read(file_.storage, file_.hints().independent.sieving); });
  if (activity_.failure) chunk.discard();
  for (const Chunk::Share& share : chunk.shares()) send(messages, share.rank, chunk.memory_of(share));
}

Steps TwoPhase::end_round(std::size_t slot) {
  Chunk& chunk = file_.chunks[slot];
  co_await arrival_of(messages_[slot]);
  if (writes_ && !chunk.shares().empty() && !activity_.failure)
    co_await activity_.on_disk([&] { chunk.write(file_.storage); });
  chunk.reset({});
}

void TwoPhase::send(Messages& messages, int to, const Buffer& buffer) {
  const protocols::Selector selector = team_.to(to, exchange_tag_);
  if (activity_.process.engine().try_send_short(selector, team_.rank, buffer)) return;
  protocols::Send& operation = messages.sends.emplace_back();
  operation.selector = selector;
  operation.buffer = buffer;
  operation.source_rank = team_.rank;
  operation.waiter = &activity_;
  activity_.process.engine().start(operation);
}

void TwoPhase::receive(Messages& messages, int from, const Buffer& buffer) {
  protocols::Receive& operation = messages.receives.emplace_back();
  operation.selector = team_.from(from, exchange_tag_);
  operation.buffer = buffer;
  operation.waiter = &activity_;
  activity_.process.engine().start(operation);
}

/// A read's message is short where the file ends.
Activity::Pause TwoPhase::arrival_of(Messages& messages) {
  return activity_.until("the exchange with the other ranks", [this, &messages] {
    auto& [sends, receives] = messages;
    for (; !receives.empty() && receives.front().done; receives.pop_front())
      bytes_read_ += receives.front().message.size;
    while (!sends.empty() && sends.front().done) sends.pop_front();
    return sends.empty() && receives.empty();
  });
}

}  // namespace verbatim::io
