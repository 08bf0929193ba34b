#include "tests/protocols/world.hpp"

#include <algorithm>

#include "datatype/type.hpp"

namespace verbatim::tests {
namespace {

constexpr std::byte untouched{0xfe}, scribble{0xff};
constexpr std::size_t gap = 3;

std::size_t place_of(const Call& call, std::size_t index) {
  return gap + index + (call.block ? index / call.block * gap : 0);
}
std::byte content(int message, std::size_t index) {
  return static_cast<std::byte>((message * 31U + index * 7 + index / 251) % 251);
}

const datatype::Layout* layout_with_blocks_of(std::size_t block) {
  using datatype::Type;
  static std::map<std::size_t, std::shared_ptr<const datatype::Layout>> layouts{{0, nullptr}};
  if (!layouts.contains(block)) {
    const auto length = static_cast<std::int64_t>(block);
    layouts[block] = datatype::Layout::commit(
        *Type::resized(Type::contiguous(length, Type::basic({})), 0, length + std::int64_t{gap}));
  }
  return layouts[block].get();
}

bool matches(const Call& send, const Call& receive) {
  return send.context == receive.context && (receive.peer == any_source || receive.peer == send.rank) &&
         (receive.tag == any_tag || receive.tag == send.tag);
}

}  // namespace

World::World(int ranks, const Conditions& conditions)
    : ranks_(ranks),
      conditions_(conditions),
      queues_(ranks),
      under_way_(static_cast<std::size_t>(ranks) * ranks),
      fabric(ranks, conditions) {
  fabric.before_packet = [this](int from, int to, std::span<const std::byte> packet) { note_packet(from, to, packet); };
  fabric.after_packet = [this] { check_finished(); };
  fabric.is_posted = [this](int owner, Range range, Access access) { return is_posted(owner, range, access); };
}

World::Started& World::start(const Call& call) {
  Started& started = calls_.emplace_back();
  started.call = call;
  started.number = static_cast<int>(calls_.size());
  started.memory.assign(place_of(call, call.size) + gap, untouched);
  Operation& operation = started.operation();
  operation.selector = {Context{call.context}, PeerId{call.peer}, call.tag};
  operation.buffer = {reinterpret_cast<std::uintptr_t>(&started.memory[gap]), layout_with_blocks_of(call.block), 0,
                      call.size};

  Engine& engine = fabric.engine(call.rank);
  if (!call.is_send || call.peer == call.rank) {
    match_in_reference(started);
  } else {
    under_way_[call.rank * ranks_ + call.peer].push_back(&started);
  }
  if (call.is_send) {
    for (std::size_t at = 0; at < call.size; ++at) started.memory[place_of(call, at)] = content(started.number, at);
    started.send.source_rank = call.rank;
    started.send.synchronous = call.synchronous;
    operation.done = !call.synchronous && engine.try_send_short(operation.selector, call.rank, operation.buffer);
    if (!operation.done) engine.start(started.send);
  } else {
    started.receive.sink = call.sink;
    engine.start(started.receive);
  }
  check_finished();
  return started;
}

void World::cancel(Started& started) {
  started.is_cancel_asked = true;
  if (started.call.is_send) {
    fabric.engine(started.call.rank).cancel(started.send);
  } else {
    fabric.engine(started.call.rank).cancel(started.receive);
  }
  check_finished();
}

void World::progress(int rank) {
  fabric.worker(rank).progress();
  check_finished();
}

void World::deliver(int from, int to) {
  const auto is_next = [&](const SimulatedFabric::Move& move) {
    return move.kind == SimulatedFabric::Move::packet && move.from == from && move.to == to;
  };
  while (std::ranges::any_of(fabric.possible_moves(), is_next)) fabric.make({SimulatedFabric::Move::packet, from, to});
  progress(to);
}

void World::match_in_reference(Started& started) {
  const Call& call = started.call;
  Queues& queues = queues_[call.is_send ? call.peer : call.rank];
  std::list<Started*>& others = call.is_send ? queues.posted : queues.unexpected;
  const auto other = std::ranges::find_if(others, [&](const Started* candidate) {
    return call.is_send ? matches(call, candidate->call) : matches(candidate->call, call);
  });
  if (other == others.end()) return (call.is_send ? queues.unexpected : queues.posted).push_back(&started);
  started.match = *other;
  started.match->match = &started;
  others.erase(other);
}

void World::note_packet(int from, int to, std::span<const std::byte> packet) {
  const auto kind = read_header<Kind>(packet);
  if (kind == Kind::recall) {
    std::erase_if(queues_[to].unexpected, [&](Started* send) {
      return send->is_recalled = send->call.rank == from && send->id == read_header<RecallPacket>(packet).send;
    });
  }
  if (kind > Kind::delivery) return;
  std::list<Started*>& sends = under_way_[from * ranks_ + to];
  require(!sends.empty() && sends.front()->call.tag == read_header<Envelope>(packet).tag,
          "envelopes came out of order");
  if (kind == Kind::offer) sends.front()->id = read_header<OfferPacket>(packet).send;
  if (kind == Kind::eager_start) sends.front()->id = read_header<EagerStartPacket>(packet).acknowledge;
  match_in_reference(*sends.front());
  sends.pop_front();

  std::int64_t held = 0;
  for (const Arrival& arrival : fabric.engine(to).matcher().arrivals()) {
    if (arrival.data && arrival.selector.peer == PeerId{from}) held += charge_for(arrival.message.size);
  }
  require(static_cast<std::size_t>(held) <= conditions_.unexpected_share, "unexpected messages are past their budget");
}

/// Checks each operation as soon as it is done, and then spoils its memory as a program would.
void World::check_finished() {
  for (Started& started : calls_) {
    if (started.is_over || !started.operation().done) continue;
    started.is_over = true;
    const Call& call = started.call;
    require(!started.is_recalled || started.was_cancelled(), "a send was recalled in time, but not cancelled");
    if (started.was_cancelled()) {
      require(!started.match, "an operation was cancelled after it had matched");
      std::erase(call.is_send ? queues_[call.peer].unexpected : queues_[call.rank].posted, &started);
      if (call.is_send) std::erase(under_way_[call.rank * ranks_ + call.peer], &started);
    }
    if (!call.is_send) check_received(started);
    std::ranges::fill(started.memory, scribble);
  }
}

void World::check_received(Started& started) {
  std::vector<std::byte> expected(started.memory.size(), untouched);
  if (!started.was_cancelled()) {
    require(started.match != nullptr, "a receive completed that the reference has not matched");
    const Call& sent = started.match->call;
    const MessageInfo& message = started.receive.message;
    require(message.source_rank == sent.rank && message.tag == sent.tag && message.size == sent.size,
            "a receive took another message than in the reference");
    for (std::size_t at = 0; at < std::min(sent.size, started.call.size); ++at) {
      expected[place_of(started.call, at)] = content(started.match->number, at);
    }
  }
  require(started.memory == expected, "a receive holds a wrong byte");
}

bool World::is_posted(int owner, Range range, Access access) {
  return std::ranges::any_of(calls_, [&](Started& started) {
    if (started.call.rank != owner || started.is_over || started.call.is_send != (access == Access::read)) return false;
    const Range whole = started.operation().buffer.footprint();
    return range.address >= whole.address && range.address + range.length <= whole.address + whole.length;
  });
}

void World::settle() {
  // A rank that is waiting out its patience looks idle for a few rounds.
  for (int rounds = 0, idle_rounds = 0; idle_rounds < 20; ++rounds) {
    require(rounds < 100000, "the engines never fall silent");
    idle_rounds = fabric.run_one_round() ? 0 : idle_rounds + 1;
    check_finished();
  }

  bool all_matched = true;
  for (Started& started : calls_) {
    const bool must_be_over = started.match || started.was_cancelled();
    all_matched &= must_be_over;
    require(started.is_over || !(started.call.is_send && started.is_cancel_asked), "a cancelled send never ended");
    require(started.is_over || !must_be_over, "a matched operation never completed");
    require(must_be_over || !started.is_over || !started.call.synchronous, "a synchronous send completed unmatched");
    require(!started.is_over || std::ranges::count(started.memory, scribble) == std::ssize(started.memory),
            "memory was written after its operation was done");
  }
  require(std::ranges::all_of(under_way_, &std::list<Started*>::empty), "an envelope never arrived");
  for (int rank = 0; rank < ranks_; ++rank) require(fabric.engine(rank).is_quiet(), "an engine still has work");
  for (int rank = 0; all_matched && rank < ranks_; ++rank) {
    const Worker& worker = fabric.worker(rank);
    require(!worker.has_obligations() && !worker.is_awaiting_peers(), "an idle worker would keep its thread awake");
  }
  require(!all_matched || fabric.leases() == 0, "an exposure or staging memory was never given back");
}

std::uint64_t World::sent_by(int rank, Protocol protocol) {
  std::uint64_t messages = 0;
  for (std::size_t scheme = 0; scheme <= scheme_names.size(); ++scheme) {
    messages += fabric.engine(rank).routes().front().statistics.sent(protocol, static_cast<Scheme>(scheme)).messages;
  }
  return messages;
}

std::uint64_t World::control_from(int rank, Kind kind) {
  return fabric.worker(rank).routes().front().control_packets[static_cast<std::size_t>(kind)];
}

}  // namespace verbatim::tests
