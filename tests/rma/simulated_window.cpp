#include "tests/rma/simulated_window.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include "protocols/rma/placement.hpp"

namespace verbatim::tests {
namespace {

using Action = rma::Operator::Action;

void add_words(const std::byte* left, const std::byte* right, std::byte* out, std::size_t count) {
  for (std::size_t at = 0; at < count * sizeof(Word); at += sizeof(Word)) {
    const Word sum = read_header<Word>({left + at, sizeof(Word)}) + read_header<Word>({right + at, sizeof(Word)});
    std::memcpy(out + at, &sum, sizeof sum);
  }
}

Range range_of(std::span<Word> words) { return {reinterpret_cast<std::uintptr_t>(words.data()), words.size_bytes()}; }

}  // namespace

const rma::Operator& SimulatedWindow::operator_for(Action action) {
  static const std::array<rma::Operator, 4> operators{{{0, Action::combine, sizeof(Word), add_words, nullptr, true},
                                                       {1, Action::replace, sizeof(Word)},
                                                       {2, Action::leave, sizeof(Word)},
                                                       {3, Action::compare_and_swap, sizeof(Word)}}};
  return operators.at(static_cast<std::size_t>(action));
}

Conditions SimulatedWindow::choose_conditions(std::uint64_t seed) {
  Conditions chosen;
  chosen.seed = seed;
  chosen.has_adapter = below(3) != 0;
  chosen.costs.has_rdma = below(4) != 0;
  chosen.refused_transfers_percent = below(4) == 0 ? 50 : 0;
  chosen.is_capricious = below(2) == 0;
  if (below(2) == 0) chosen.packets_in_flight = 1;
  if (below(2) == 0) chosen.transfers_in_flight = 1;
  if (below(2) == 0) chosen.staging = 0;
  return chosen;
}

SimulatedWindow::SimulatedWindow(std::uint64_t seed, std::size_t words)
    : generator_(seed),
      ranks(static_cast<int>(2 + below(3))),
      memory(ranks, std::vector<Word>(words)),
      is_dynamic_(below(3) == 0),
      fabric_(ranks, choose_conditions(seed)),
      controls_(ranks),
      scripts_(ranks) {
  for (int rank = 0; rank < ranks; ++rank) peers_.push_back(PeerId{rank});
  const auto ranks_on_a_host = static_cast<int>(1 + below(3));
  const bool maps_data = !is_dynamic_ && below(2) == 0;
  const auto data_of = [&](int rank) { return is_dynamic_ ? Range{} : range_of(memory[rank]); };
  std::vector<rma::Introduction> introductions;
  for (int rank = 0; rank < ranks; ++rank) {
    rma::WindowOptions options{rank, peers_, data_of(rank), is_dynamic_ ? 1 : sizeof(Word), is_dynamic_, {}};
    for (int other = 0; other < ranks; ++other) {
      if (other / ranks_on_a_host != rank / ranks_on_a_host) continue;
      options.neighbours.push_back({other, &controls_[other], std::nullopt});
      if (maps_data || other == rank) options.neighbours.back().memory = data_of(other).address;
    }
    clients_.emplace_back(fabric_.stack(rank).transfers,
                          [](std::uint32_t code) { return &operator_for(static_cast<Action>(code)); });
    introductions.push_back(windows_.emplace_back(&clients_.back().make(options))->introduction());
  }
  for (rma::Window* window : windows_) window->connect(introductions);
  attach_anew();
}

void SimulatedWindow::attach_anew() {
  if (!is_dynamic_) return;
  const std::size_t before = std::exchange(border_, 1 + below(memory[0].size() - 1));
  for (int rank = 0; rank < ranks; ++rank) {
    then(rank, [words = std::span(memory[rank]), before, border = border_](rma::Window& window) {
      if (before > 0) window.attachments.detach(range_of(words).address);
      if (before > 0) window.attachments.detach(range_of(words.subspan(before)).address);
      window.attachments.attach(range_of(words.first(border)));
      window.attachments.attach(range_of(words.subspan(border)));
    });
  }
  barrier();
}

void SimulatedWindow::until(int rank, std::function<bool(rma::Window&)> step) {
  scripts_[rank].push_back(std::move(step));
}

void SimulatedWindow::then(int rank, const std::function<void(rma::Window&)>& action) {
  until(rank, [action](rma::Window& window) { return action(window), true; });
}

template <class Polled, class... Arguments>
void SimulatedWindow::poll(int rank, Arguments... arguments) {
  until(rank, [=, polled = std::shared_ptr<Polled>()](rma::Window& window) mutable {
    if (!polled) polled = std::make_shared<Polled>(window, arguments...);
    return polled->poll();
  });
}

void SimulatedWindow::start(int rank, int target, std::size_t word, const rma::Operation& operation) {
  until(rank, [=, this, placement = std::shared_ptr<rma::Placement>()](rma::Window& window) mutable {
    rma::Target& to = window.target(target);
    window.epochs.begin_access(to);
    if (!is_dynamic_) return window.start(to, static_cast<std::int64_t>(word), operation), true;
    const auto address = reinterpret_cast<std::uintptr_t>(&memory[target][word]);
    if (!placement) placement = std::make_shared<rma::Placement>(to, address, operation);
    return placement->poll();
  });
}

void SimulatedWindow::flush(int rank, int target, rma::Flush::Depth depth) { poll<rma::Flush>(rank, target, depth); }
void SimulatedWindow::unlock(int rank, int target) { poll<rma::Unlocking>(rank, target); }

void SimulatedWindow::lock(int rank, int target, bool is_exclusive) {
  poll<rma::Locking>(rank, target, is_exclusive, /*no_check=*/false);
}

void SimulatedWindow::barrier() {
  const auto arrivals = std::make_shared<int>(0);
  for (int rank = 0; rank < ranks; ++rank) {
    then(rank, [arrivals](rma::Window& /*window*/) { ++*arrivals; });
    until(rank, [arrivals, this](rma::Window& /*window*/) { return *arrivals == ranks; });
  }
}

void SimulatedWindow::fence() {
  for (int rank = 0; rank < ranks; ++rank) {
    then(rank, [](rma::Window& window) { window.epochs.begin_fence(); });
    flush(rank, rma::all_ranks);
    then(rank, [](rma::Window& window) { window.epochs.end_fence(true); });
  }
  barrier();
}

void SimulatedWindow::run() {
  const auto has_ended = [&] {
    return std::ranges::all_of(scripts_, [](const auto& script) { return script.empty(); }) &&
           std::ranges::all_of(windows_, &rma::Window::is_idle);
  };
  for (int turns = 0; !has_ended(); ++turns) {
    require(turns < 2'000'000, "the scripts never end");
    const std::size_t rank = below(ranks);
    if (below(2) == 0) {
      const auto moves = fabric_.possible_moves();
      if (!moves.empty()) fabric_.make(moves[below(moves.size())]);
    } else if (below(2) == 0) {
      windows_[rank]->worker.progress();
    } else if (!scripts_[rank].empty() && scripts_[rank].front()(*windows_[rank])) {
      scripts_[rank].pop_front();
    }
  }
}

}  // namespace verbatim::tests
