// Random programs on the simulated fabric, beside a plain model of each rank's memory.
#include <algorithm>
#include <numeric>
#include <set>

#include "datatype/type.hpp"
#include "tests/rma/simulated_window.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

using datatype::Buffer;
using rma::Verb;

/// Each rank's memory has a zone for each origin, one that all add to, and one that locks guard.
class RandomWindowProgram {
 public:
  explicit RandomWindowProgram(std::uint64_t seed)
      : window_(seed, 6 * zone), model_(window_.memory), tickets_(window_.ranks) {}

  void run_a_round() {
    switch (window_.below(4)) {
      case 0: with_fences(); break;
      case 1: with_posts(); break;
      case 2: with_all_locked(); break;
      default: with_contended_locks();
    }
    window_.barrier();
    if (window_.below(2) == 0) window_.attach_anew();
    window_.run();
    require(window_.memory == model_, "the memory differs from the model");
    for (const auto& [got, wanted] : std::exchange(results_, {})) require(*got == wanted, "a result is wrong");
    for (std::vector<Word*>& drawn : tickets_) {
      std::set<Word> distinct;
      for (const Word* ticket : std::exchange(drawn, {}))
        require(distinct.insert(*ticket).second, "an update was lost");
    }
  }

 private:
  using Effect = rma::Operator::Action;
  static constexpr std::size_t zone = 128, sums = 4 * zone, guarded = 5 * zone;

  /// Blocks of words with a gap of one after each, or none.
  struct Spread {
    std::size_t block;
    std::shared_ptr<const datatype::Layout> layout;

    std::size_t place(std::size_t index) const { return block == 0 ? index : index + index / block; }
    Buffer buffer(const void* base, std::size_t words) const {
      return {reinterpret_cast<std::uintptr_t>(base), layout.get(), 0, words * sizeof(Word)};
    }
  };

  const Spread& any_spread() {
    static const std::vector<Spread> spreads = [] {
      using datatype::Type;
      std::vector<Spread> all{{0, nullptr}};
      for (const std::int64_t block : {1, 3, 20}) {
        const auto type = Type::resized(Type::contiguous(8 * block, Type::basic({})), 0, 8 * (block + 1));
        all.push_back({static_cast<std::size_t>(block), datatype::Layout::commit(*type)});
      }
      return all;
    }();
    return spreads[window_.below(2) * window_.below(spreads.size())];
  }

  std::vector<Word>& new_words() {
    std::vector<Word>& words = buffers_.emplace_back(zone);
    std::ranges::generate(words, [&] { return 1 + window_.below(1000); });
    return words;
  }
  int any_rank() { return static_cast<int>(window_.below(window_.ranks)); }

  /// On the origin's own zone, where the order of its operations decides everything.
  void add_private(int origin, int target, Verb verb) {
    const Effect effect = verb == Verb::put   ? Effect::replace
                          : verb == Verb::get ? Effect::leave
                                              : static_cast<Effect>(window_.below(4));
    const bool fetches = verb != Verb::put && (effect >= Effect::leave || window_.below(2) == 0);
    const std::size_t count = effect == Effect::compare_and_swap || window_.below(3) == 0 ? 1 : 1 + window_.below(40);
    const std::size_t first = origin * zone + window_.below(3);
    const Spread &from = any_spread(), &to = any_spread(), &back = any_spread();
    std::vector<Word>&source = new_words(), &result = new_words();
    std::vector<Word> wanted = result;
    Word& expected = new_words()[0] = model_[target][first] + window_.below(2);
    for (std::size_t index = 0; index < count; ++index) {
      Word& word = model_[target][first + to.place(index)];
      if (fetches) wanted[back.place(index)] = word;
      if (effect == Effect::combine) word += source[from.place(index)];
      if (effect == Effect::replace || (effect == Effect::compare_and_swap && word == expected))
        word = source[from.place(index)];
    }
    results_.emplace_back(&result, wanted);
    window_.start(origin, target, first,
                  {verb, from.buffer(source.data(), effect == Effect::leave ? 0 : count),
                   back.buffer(result.data(), fetches ? count : 0), to.buffer(nullptr, count),
                   verb == Verb::accumulate ? &SimulatedWindow::operator_for(effect) : nullptr,
                   effect == Effect::compare_and_swap ? reinterpret_cast<std::byte*>(&expected) : nullptr});
  }

  /// Sums only rise, so no two of these fetch the same first word.
  void add_shared(int origin, int target) {
    const std::size_t count = window_.below(2) == 0 ? 1 : 1 + window_.below(60);
    const Spread& to = any_spread();
    std::vector<Word>&source = new_words(), &result = new_words();
    for (std::size_t index = 0; index < count; ++index) model_[target][sums + to.place(index)] += source[index];
    const bool fetches = window_.below(2) == 0;
    if (fetches) tickets_[target].push_back(result.data());
    window_.start(origin, target, sums,
                  {Verb::accumulate,
                   {source.data(), count * sizeof(Word)},
                   {result.data(), fetches * count * sizeof(Word)},
                   to.buffer(nullptr, count),
                   &SimulatedWindow::operator_for(Effect::combine)});
  }

  /// What may go on between two flushes: one put, or several gets, or several accumulates.
  void add_burst(int origin, int target) {
    const auto verb = static_cast<Verb>(window_.below(3));
    for (std::size_t left = verb == Verb::put ? 1 : window_.below(5); left > 0; --left)
      add_private(origin, target, verb);
    for (std::size_t left = window_.below(20) == 0 ? 40 : window_.below(3); left > 0; --left)
      add_shared(origin, target);
  }

  void with_fences() {
    window_.fence();
    for (int epoch = 0; epoch < 2; ++epoch) {
      for (int pair = 0; pair < window_.ranks * window_.ranks; ++pair)
        add_burst(pair / window_.ranks, pair % window_.ranks);
      window_.fence();
    }
  }

  void with_posts() {
    for (int epoch = 0; epoch < 3; ++epoch) {
      std::vector<std::vector<int>> targets(window_.ranks), origins(window_.ranks);
      for (int pair = 0; pair < window_.ranks * window_.ranks; ++pair) {
        if (window_.below(2) == 0) continue;
        targets[pair / window_.ranks].push_back(pair % window_.ranks);
        origins[pair % window_.ranks].push_back(pair / window_.ranks);
      }
      for (int rank = 0; rank < window_.ranks; ++rank) {
        window_.then(rank, [group = origins[rank]](rma::Window& own) { own.epochs.post(group, false); });
        window_.then(rank, [group = targets[rank]](rma::Window& own) { own.epochs.start(group, false); });
        window_.until(rank, [](rma::Window& own) { return own.epochs.poll_start(); });
        for (const int target : targets[rank]) add_burst(rank, target);
        window_.flush(rank, rma::all_ranks);
        window_.then(rank, [](rma::Window& own) { own.epochs.end_complete(); });
      }
      for (int rank = 0; rank < window_.ranks; ++rank) {
        window_.until(rank, [](rma::Window& own) { return own.epochs.poll_wait(); });
        window_.then(rank, [this, rank, wanted = model_[rank]](rma::Window& /*own*/) {
          require(window_.memory[rank] == wanted, "an exposure epoch ended with the wrong memory");
        });
      }
    }
  }

  void with_all_locked() {
    for (int rank = 0; rank < window_.ranks; ++rank) {
      window_.lock(rank, rma::all_ranks, false);
      for (int burst = 0; burst < 5; ++burst) {
        const int target = any_rank();
        const std::size_t first_buffer = buffers_.size();
        add_burst(rank, target);
        window_.flush(rank, target, rma::Flush::Depth::origin);
        // The first is a source, which may now be used again.
        if (first_buffer < buffers_.size())
          window_.then(rank,
                       [this, first_buffer](rma::Window& /*own*/) { std::ranges::fill(buffers_[first_buffer], 0); });
        window_.flush(rank, window_.below(2) == 0 ? target : rma::all_ranks);
        window_.then(rank, [this, rank, target, wanted = model_[target]](rma::Window& /*own*/) {
          const auto own_zone = [&](const std::vector<Word>& words) {
            return std::span(words).subspan(rank * zone, zone);
          };
          require(std::ranges::equal(own_zone(wanted), own_zone(window_.memory[target])), "a flush ended too soon");
        });
      }
      window_.unlock(rank, rma::all_ranks);
    }
  }

  /// A writer adds 1 to each guarded word with a get and a put. So all who hold a lock find them equal.
  void visit_guarded_zone(int rank, int target, bool writes) {
    std::vector<Word>& copy = new_words();
    const Buffer own(copy.data(), zone * sizeof(Word)), theirs(nullptr, own.size());
    window_.start(rank, target, guarded, {.verb = Verb::get, .result = own, .target = theirs});
    window_.flush(rank, target);
    window_.then(rank, [&copy](rma::Window& /*own*/) {
      require(std::ranges::count(copy, copy[0]) == zone, "a rank saw another's unfinished update");
      for (Word& word : copy) ++word;
    });
    if (!writes) return;
    window_.start(rank, target, guarded, {.verb = Verb::put, .source = own, .target = theirs});
    for (Word& word : std::span(model_[target]).subspan(guarded)) ++word;
  }

  void with_contended_locks() {
    for (int visit = 0; visit < 4 * window_.ranks; ++visit) {
      const int rank = any_rank();
      if (window_.below(4) == 0) {
        window_.lock(rank, rma::all_ranks, false);
        visit_guarded_zone(rank, any_rank(), false);
        window_.unlock(rank, rma::all_ranks);
        continue;
      }
      // Taken in rising order, several locks cannot deadlock.
      const std::set<int> targets{any_rank(), any_rank()};
      for (const int target : targets) {
        const bool is_exclusive = window_.below(3) != 0;
        window_.lock(rank, target, is_exclusive);
        visit_guarded_zone(rank, target, is_exclusive);
        add_burst(rank, target);
      }
      for (const int target : targets) window_.unlock(rank, target);
    }
  }

  SimulatedWindow window_;
  std::vector<std::vector<Word>> model_;
  std::deque<std::vector<Word>> buffers_;
  std::vector<std::pair<const std::vector<Word>*, std::vector<Word>>> results_;
  std::vector<std::vector<Word*>> tickets_;
};

void run_window_programs(std::uint64_t first_seed, std::uint64_t end) {
  for (std::uint64_t seed = first_seed; seed < end; ++seed) {
    CAPTURE(seed);
    RandomWindowProgram program(seed);
    for (int round = 0; round < 6; ++round) REQUIRE_NOTHROW(program.run_a_round());
  }
}

}  // namespace

TEST_CASE("random one-sided programs agree with a plain model of the memory", "[random]") {
  run_window_programs(0, 300);
}
TEST_CASE("so do many more", "[long]") { run_window_programs(300, 20000); }

}  // namespace verbatim::tests
