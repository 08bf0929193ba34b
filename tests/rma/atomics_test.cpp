#include <numeric>
#include <thread>

#include "tests/rma/test_window.hpp"

namespace verbatim::tests {
namespace {

constexpr long one = 1;

}  // namespace

TEST_CASE("Fetch_and_op and a long Accumulate on the same element lose no update", "[windows]") {
  const int rounds = unless_brief(40, 4), length = 600;
  for (const int flavor : flavors) {
    CAPTURE(flavor);
    const TestWindow<long> window(flavor, length);
    const std::vector<long> ones(length, 1);
    std::vector<long> fetched(rounds);
    MPI_Win_lock_all(0, window);
    for (long& value : fetched) {
      MPI_Accumulate(ones.data(), length, MPI_LONG, 0, window.at(0), length, MPI_LONG, MPI_SUM, window);
      MPI_Fetch_and_op(&one, &value, MPI_LONG, 0, window.at(0, length / 2), MPI_SUM, window);
    }
    MPI_Win_unlock_all(window);
    // Each came after its rank's own accumulate.
    CHECK(std::ranges::adjacent_find(fetched, [](long before, long after) { return after < before + 2; }) ==
          fetched.end());
    std::vector<long> wanted(length, rank_in() == 0 ? rounds * size_of() : 0);
    wanted[length / 2] *= 2;
    CHECK(window.settled() == wanted);
  }
}

TEST_CASE("a lock word excludes, whichever function swaps it", "[windows]") {
  const int rounds = unless_brief(9, 2);
  for (const int flavor : flavors) {
    CAPTURE(flavor);
    const TestWindow<long> window(flavor, 2);
    const long zero = 0;
    const MPI_Aint word = window.at(0), counter = window.at(0, 1);
    MPI_Win_lock_all(0, window);
    for (int round = 0; round < rounds; ++round) {
      for (long was = 1; was != 0; MPI_Win_flush(0, window)) {
        switch ((round + rank_in()) % 3) {
          case 0: MPI_Fetch_and_op(&one, &was, MPI_LONG, 0, word, MPI_REPLACE, window); break;
          case 1: MPI_Compare_and_swap(&one, &zero, &was, MPI_LONG, 0, word, window); break;
          default: MPI_Get_accumulate(&one, 1, MPI_LONG, &was, 1, MPI_LONG, 0, word, 1, MPI_LONG, MPI_REPLACE, window);
        }
      }
      long count = 0;
      MPI_Get(&count, 1, MPI_LONG, 0, counter, 1, MPI_LONG, window);
      MPI_Win_flush(0, window);
      ++count;
      MPI_Put(&count, 1, MPI_LONG, 0, counter, 1, MPI_LONG, window);
      MPI_Win_flush(0, window);
      MPI_Accumulate(&zero, 1, MPI_LONG, 0, word, 1, MPI_LONG, MPI_REPLACE, window);
    }
    MPI_Win_unlock_all(window);
    CHECK(window.settled()[1] == (rank_in() == 0 ? rounds * size_of() : 0));
  }
}

TEST_CASE("a rank that polls its own window sees what others add", "[windows]") {
  for (const int flavor : flavors) {
    const TestWindow<long> window(flavor, 1);
    MPI_Win_lock_all(0, window);
    MPI_Accumulate(&one, 1, MPI_LONG, 0, window.at(0), 1, MPI_LONG, MPI_SUM, window);
    MPI_Win_flush(0, window);
    long sum = 0;
    for (; rank_in() == 0 && sum < size_of(); MPI_Win_flush_local(0, window)) {
      MPI_Fetch_and_op(nullptr, &sum, MPI_LONG, 0, window.at(0), MPI_NO_OP, window);
    }
    MPI_Win_unlock_all(window);
    CHECK(sum == (rank_in() == 0 ? size_of() : 0));
  }
}

TEST_CASE("MAXLOC on pairs with gaps leaves the gaps alone", "[windows]") {
  struct Pair {
    short value;
    short padding;
    int index;
  };
  constexpr int count = 1500;
  for (const int flavor : flavors) {
    const TestWindow<Pair> window(flavor, count, {-1, 77, -1});
    std::vector<Pair> own(count);
    for (int index = 0; index < count; ++index) own[index] = {index % size_of() == rank_in(), 0, rank_in()};
    MPI_Win_fence(0, window);
    MPI_Accumulate(own.data(), count, MPI_SHORT_INT, 0, window.at(0), count, MPI_SHORT_INT, MPI_MAXLOC, window);
    MPI_Win_fence(0, window);
    int wrong = 0;
    for (int index = 0; const Pair& pair : window.memory.first(rank_in() == 0 ? count : 0)) {
      wrong += pair.value != 1 || pair.padding != 77 || pair.index != index++ % size_of();
    }
    CHECK(wrong == 0);
  }
}

TEST_CASE("accumulates refuse operators and types that do not go together", "[windows]") {
  const TestWindow<long> window(MPI_WIN_FLAVOR_ALLOCATE, 1);
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  MPI_Op own_op{};
  MPI_Op_create([](void*, void*, int*, MPI_Datatype*) {}, 1, &own_op);
  const auto accumulate = [&](MPI_Datatype from, MPI_Datatype to, MPI_Op op) {
    return class_of(MPI_Accumulate(&one, 1, from, 0, 0, 1, to, op, window));
  };
  long result = 0;
  MPI_Win_lock_all(0, window);
  for (MPI_Op op : {own_op, MPI_NO_OP, MPI_OP_NULL, MPI_MAXLOC})
    CHECK(accumulate(MPI_LONG, MPI_LONG, op) == MPI_ERR_OP);
  CHECK(accumulate(MPI_DOUBLE, MPI_DOUBLE, MPI_BXOR) == MPI_ERR_OP);
  CHECK(accumulate(MPI_DOUBLE, MPI_LONG, MPI_SUM) == MPI_ERR_TYPE);
  CHECK(class_of(MPI_Compare_and_swap(&one, &one, &result, MPI_DOUBLE, 0, 0, window)) == MPI_ERR_TYPE);
  MPI_Win_unlock_all(window);
  MPI_Op_free(&own_op);
  CHECK(window.settled()[0] == 0);
}

TEST_CASE("a comparison that fails undoes no store", "[windows]") {
  for (const int flavor : flavors) {
    const TestWindow<int> window(flavor, 1);
    MPI_Win_lock_all(0, window);
    const int never = -1;
    int seen = 0, stored = 0, undone = 0;
    for (int round = unless_brief(300, 5); rank_in() == 1 && round > 0; --round) {
      MPI_Compare_and_swap(&never, &never, &seen, MPI_INT, 0, window.at(0), window);
      MPI_Win_flush(0, window);
    }
    MPI_Request finished = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &finished);
    const auto store = [&]() __attribute__((no_sanitize("thread"))) {
      volatile int& word = window.memory[0];
      undone += word != stored;
      word = ++stored;
    };
    for (int is_finished = 0; rank_in() == 0 && is_finished == 0; MPI_Test(&finished, &is_finished, MPI_STATUS_IGNORE))
      store();
    MPI_Wait(&finished, MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(window);
    CHECK(undone == 0);
  }
}

TEST_CASE("threads make windows at once on communicators with different first ranks", "[making-threads]") {
  std::array<MPI_Comm, 2> orders{};
  MPI_Comm_split(MPI_COMM_WORLD, 0, rank_in(), &orders[0]);
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank_in(), &orders[1]);
  std::atomic made = 0;
  const auto make_windows = [&](MPI_Comm order) {
    for (int round = 0; round < 100; ++round) {
      long* base = nullptr;
      MPI_Win window = MPI_WIN_NULL;
      made += MPI_Win_allocate(sizeof(long), 1, MPI_INFO_NULL, order, &base, &window) == MPI_SUCCESS;
      MPI_Win_free(&window);
    }
  };
  std::thread other(make_windows, orders[1]);
  make_windows(orders[0]);
  other.join();
  CHECK(made == 200);
  for (MPI_Comm& order : orders) MPI_Comm_free(&order);
}

TEST_CASE("threads draw from one counter, and flush at once", "[window-threads]") {
  constexpr int threads = 3, rounds = 200;
  for (const int flavor : flavors) {
    const TestWindow<long> window(flavor, 1);
    std::vector<long> drawn(threads * rounds), all(drawn.size() * size_of()), wanted(all.size());
    MPI_Win_lock_all(0, window);
    std::vector<std::jthread> running;
    running.reserve(threads);
    for (int thread = 0; thread < threads; ++thread) {
      running.emplace_back([&, own = std::span(drawn).subspan(thread * rounds, rounds)] {
        for (long& kept : own) {
          long value = -1;
          MPI_Fetch_and_op(&one, &value, MPI_LONG, 0, window.at(0), MPI_SUM, window);
          MPI_Win_flush_all(window);
          kept = value;
        }
      });
    }
    running.clear();
    MPI_Win_unlock_all(window);
    MPI_Allgather(drawn.data(), threads * rounds, MPI_LONG, all.data(), threads * rounds, MPI_LONG, MPI_COMM_WORLD);
    std::ranges::sort(all);
    std::iota(wanted.begin(), wanted.end(), 0);
    CHECK(all == wanted);
  }
}

}  // namespace verbatim::tests
