#include "tests/protocols/simulated_fabric.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace verbatim::tests {
namespace {

std::size_t bytes_in(std::span<const Range> ranges) {
  return std::accumulate(ranges.begin(), ranges.end(), std::size_t{0},
                         [](std::size_t sum, Range range) { return sum + range.length; });
}

std::vector<Range> first_bytes(std::span<const Range> ranges, std::size_t bytes) {
  std::vector<Range> kept;
  for (; bytes > 0; bytes -= kept.back().length) {
    const Range next = ranges[kept.size()];
    require(next.length > 0, "a transfer has an empty range");
    kept.push_back({next.address, std::min(next.length, bytes)});
  }
  return kept;
}

std::vector<std::byte> gather(std::span<const Range> ranges) {
  std::vector<std::byte> data;
  for (const Range range : ranges) {
    const auto* start = reinterpret_cast<const std::byte*>(range.address);
    data.insert(data.end(), start, start + range.length);
  }
  return data;
}

void scatter(std::span<const std::byte> data, std::span<const Range> ranges) {
  for (const Range range : ranges) {
    std::memcpy(reinterpret_cast<void*>(range.address), data.data(), range.length);
    data = data.subspan(range.length);
  }
}

}  // namespace

class SimulatedFabric::Port final : public Transport {
 public:
  Port(SimulatedFabric& fabric, int rank) : words_(fabric.conditions_.claim_words), fabric_(fabric), rank_(rank) {
    for (auto& word : words_) word = fabric.conditions_.first_count;
  }

  std::string_view name() const override { return "simulated"; }
  const Costs& costs() const override { return conditions().costs; }

  std::byte* reserve_packet(PeerId to, std::size_t size) override {
    require(reserved_.empty() && size <= costs().max_packet, "a packet is too large, or the last was never sent");
    const auto link = fabric_.links_.find({rank_, static_cast<int>(to)});
    if (link != fabric_.links_.end() && link->second.size() >= conditions().packets_in_flight) return nullptr;
    reserved_.resize(size);
    return reserved_.data();
  }

  void send_packet(PeerId to, std::size_t size, Ordering ordering) override {
    require(size == reserved_.size(), "a packet is not of the size that was reserved");
    output = mix(mix(output, size), static_cast<std::uint64_t>(read_header<Kind>(reserved_)));
    ++packets;
    fabric_.links_[{rank_, static_cast<int>(to)}].push_back(
        {std::exchange(reserved_, {}), rank_, ordering == Ordering::after_writes ? transfers_ : 0});
    if (fabric_.meter) fabric_.meter->on_packet({Move::packet, rank_, static_cast<int>(to)}, size);
  }

  std::optional<Exposure> expose(PeerId peer, Range range, Access access) override {
    if (static_cast<int>(fabric_.generator_() % 100) < conditions().failed_exposures_percent) return std::nullopt;
    const RemoteKey key{++keys_};
    regions[key] = {static_cast<int>(peer), range, access, {}};
    if (fabric_.meter) fabric_.meter->on_exposure(rank_, range);
    return Exposure{key};
  }
  std::optional<Exposure> register_memory(Range range, AccessSet /*access*/) override {
    if (!conditions().has_adapter) return std::nullopt;
    const RemoteKey key{++keys_};
    regions[key] = {static_cast<int>(any_peer), range, std::nullopt, {}};
    return Exposure{key};
  }
  void withdraw(const Exposure& exposure) override { regions.erase(exposure.key); }

  std::optional<Staging> acquire_staging(PeerId peer, std::size_t size) override {
    if (size > conditions().staging - staged_) return std::nullopt;
    staged_ += size;
    const RemoteKey key{++keys_};
    Region& region = regions[key] = {static_cast<int>(peer), {}, std::nullopt, std::vector<std::byte>(size)};
    region.range = {reinterpret_cast<std::uintptr_t>(region.staging.data()), size};
    return Staging{region.staging.data(), size, key};
  }
  void release_staging(const Staging& staging) override {
    staged_ -= staging.size;
    regions.erase(staging.key);
  }

  std::size_t write(PeerId to, const Transfer& transfer) override { return begin(to, Access::write, transfer); }
  std::size_t read(PeerId from, const Transfer& transfer) override { return begin(from, Access::read, transfer); }

  Posted atomic(PeerId peer, const Atomic& atomic, std::uintptr_t address, RemoteKey key, std::uint64_t& result,
                Token token) override {
    const Range local{reinterpret_cast<std::uintptr_t>(&result), sizeof result};
    return post(peer, {{}, Access::read, {local}, {{address, sizeof result}}, key, token, {}, atomic});
  }
  Posted flush(PeerId peer, Token token) override { return post(peer, {{}, Access::read, {}, {}, {}, token, {}}); }

  std::span<std::atomic<std::uint64_t>> claim_words(PeerId owner) override {
    return fabric_.ports_[index_of(owner)]->words_;
  }

  bool poll(Events& events) override {
    const bool found = !inbox.empty() || !completions.empty();
    for (const Token token : std::exchange(completions, {})) events.on_transfer_done(token);
    for (const Packet& packet : std::exchange(inbox, {})) {
      if (fabric_.before_packet) fabric_.before_packet(packet.from, rank_, packet.bytes);
      events.on_packet(PeerId{packet.from}, packet.bytes);
      if (fabric_.after_packet) fabric_.after_packet();
    }
    return found;
  }

  bool is_flushed() override { return true; }
  std::optional<int> begin_sleep() override { return std::nullopt; }
  void end_sleep() override {}
  void wake(PeerId peer) override {
    if (fabric_.meter) fabric_.meter->on_wake(rank_, static_cast<int>(peer));
  }

  struct Region {
    int peer;
    Range range;
    std::optional<Access> access;  ///< Empty for staging memory.
    std::vector<std::byte> staging;
  };
  std::map<RemoteKey, Region> regions;
  std::vector<Packet> inbox;
  std::vector<Token> completions;
  std::uint64_t output = 0;
  std::size_t packets = 0;
  std::size_t in_flight = 0;

 private:
  const Conditions& conditions() const { return fabric_.conditions_; }
  bool on_a_whim() { return conditions().is_capricious && fabric_.generator_() % 3 == 0; }

  Posted post(PeerId peer, Flight flight) {
    if (!conditions().has_adapter) return Posted::refused;
    if (in_flight >= conditions().transfers_in_flight) return Posted::retry;
    ++in_flight;
    flight.move = {Move::transfer, rank_, static_cast<int>(peer), transfers_++};
    fabric_.flights_.push_back(std::move(flight));
    return Posted::posted;
  }

  std::size_t begin(PeerId peer, Access access, const Transfer& transfer) {
    std::size_t bytes = bytes_in(transfer.local);
    require(bytes > 0 && bytes == bytes_in(transfer.remote) && bytes <= costs().max_transfer,
            "a transfer has the wrong size");
    if (const int percent = conditions().refused_transfers_percent; percent > 0) {
      if (static_cast<int>(fabric_.generator_() % 100) < percent) return transfer_refused;
    }
    if (in_flight >= conditions().transfers_in_flight) return 0;
    if (on_a_whim()) bytes = 1 + fabric_.generator_() % bytes;
    ++in_flight;
    output = mix(output, bytes);
    Flight flight{{Move::transfer, rank_, static_cast<int>(peer), transfers_++},
                  access,
                  first_bytes(transfer.local, bytes),
                  first_bytes(transfer.remote, bytes),
                  transfer.key,
                  transfer.token,
                  {}};
    if (access == Access::write && on_a_whim()) {
      flight.data = gather(flight.local);
      completions.push_back(*std::exchange(flight.token, std::nullopt));
    }
    if (fabric_.meter) {
      const auto holds_it = [&](const auto& entry) {
        return transfer.local.front().address - entry.second.range.address < entry.second.staging.size();
      };
      fabric_.meter->on_transfer(flight.move, access, transfer, std::ranges::any_of(regions, holds_it));
    }
    fabric_.flights_.push_back(std::move(flight));
    return bytes;
  }

  std::vector<std::atomic<std::uint64_t>> words_;
  SimulatedFabric& fabric_;
  int rank_;
  std::vector<std::byte> reserved_;
  std::uint64_t keys_ = 0;
  std::uint64_t transfers_ = 0;
  std::size_t staged_ = 0;
};

SimulatedFabric::Stack::Stack(int rank, int ranks, Transport& transport, const Conditions& conditions,
                              std::int64_t& clock)
    : directory({.rank = rank}, ranks, [](ProcessId process) { return Locality{process.rank}; }),
      worker(directory, {.transports = {&transport},
                         .transport_for = [&](PeerId /*peer*/) -> Transport& { return transport; },
                         .now = [&] { return ++clock; },
                         .credit = {conditions.unexpected_share, conditions.unexpected_pool}}),
      transfers(worker, conditions.preferences.scheme),
      engine(transfers, {.observers = conditions.observer_of ? std::vector{conditions.observer_of(rank)}
                                                             : std::vector<Observer*>(),
                         .protocol = conditions.preferences.protocol,
                         .eager_limit = {},
                         .hybrid_limit = {},
                         .advert_budget = conditions.advert_budget,
                         .advert_history = conditions.advert_history,
                         .first_count = conditions.first_count}) {}

SimulatedFabric::SimulatedFabric(int ranks, const Conditions& conditions)
    : conditions_(conditions), generator_(conditions.seed) {
  for (int rank = 0; rank < ranks; ++rank) ports_.push_back(std::make_unique<Port>(*this, rank));
  for (int rank = 0; rank < ranks; ++rank) {
    stacks_.push_back(std::make_unique<Stack>(rank, ranks, *ports_[rank], conditions, clock_));
  }
}

SimulatedFabric::~SimulatedFabric() = default;

std::vector<SimulatedFabric::Move> SimulatedFabric::possible_moves() const {
  std::vector<Move> moves;
  for (const Flight& flight : flights_) {
    const auto is_before_it = [&](const Flight& other) {
      return other.move.from == flight.move.from && other.move.to == flight.move.to &&
             other.move.number < flight.move.number;
    };
    if (!flight.remote.empty() || std::ranges::none_of(flights_, is_before_it)) moves.push_back(flight.move);
  }
  for (const auto& link : links_) {
    const Move move{Move::packet, link.first.first, link.first.second};
    const auto holds_it_back = [&](const Flight& flight) {
      return flight.access == Access::write && flight.move.from == move.from && flight.move.to == move.to &&
             flight.move.number < link.second.front().after_transfers;
    };
    if (link.second.front().after_transfers == 0 || std::ranges::none_of(flights_, holds_it_back))
      moves.push_back(move);
  }
  return moves;
}

int SimulatedFabric::make(const Move& move) {
  if (move.kind == Move::packet) {
    std::deque<Packet>& link = links_.at({move.from, move.to});
    ports_[move.to]->inbox.push_back(std::move(link.front()));
    link.pop_front();
    if (link.empty()) links_.erase({move.from, move.to});
    return move.to;
  }
  const auto flight = std::ranges::find_if(flights_, [&](const Flight& candidate) {
    return candidate.move.from == move.from && candidate.move.number == move.number;
  });
  if (!flight->remote.empty()) land(*flight);
  Port& port = *ports_[move.from];
  --port.in_flight;
  if (flight->token) port.completions.push_back(*flight->token);
  flights_.erase(flight);
  return move.from;
}

void SimulatedFabric::land(Flight& flight) {
  const auto& regions = ports_[flight.move.to]->regions;
  require(regions.contains(flight.key), "remote memory was reached after it was withdrawn");
  const Port::Region& region = regions.at(flight.key);
  require((region.peer == flight.move.from || PeerId{region.peer} == any_peer) &&
              region.access.value_or(flight.access) == flight.access,
          "remote memory was reached by the wrong rank, or in the wrong way");
  for (const Range range : flight.remote) {
    require(range.address >= region.range.address &&
                range.address + range.length <= region.range.address + region.range.length,
            "remote memory was reached out of bounds");
    require(!region.access || !is_posted || is_posted(flight.move.to, range, flight.access),
            "a remote buffer was reached while it was not posted");
  }
  if (flight.access == Access::read) {
    scatter(gather(flight.remote), flight.local);
  } else {
    scatter(flight.token ? gather(flight.local) : flight.data, flight.remote);
  }
  if (!flight.atomic) return;
  auto& word = *reinterpret_cast<std::uint64_t*>(flight.remote[0].address);
  if (flight.atomic->operation == Atomic::add) word += flight.atomic->operand;
  if (flight.atomic->operation == Atomic::compare_and_swap && word == flight.atomic->expected) {
    word = flight.atomic->operand;
  }
}

bool SimulatedFabric::run_one_round() {
  const std::vector<Move> moves = possible_moves();
  for (const Move& move : moves) make(move);
  bool happened = !moves.empty();
  for (const auto& stack : stacks_) happened |= stack->worker.progress();
  return happened;
}

std::uint64_t SimulatedFabric::output_of(int rank) const { return ports_[rank]->output; }
std::size_t SimulatedFabric::packets_from(int rank) const { return ports_[rank]->packets; }

std::size_t SimulatedFabric::leases() const {
  std::size_t count = 0;
  for (const auto& port : ports_) count += port->regions.size();
  return count;
}

}  // namespace verbatim::tests
