#include "tests/rma/test_window.hpp"

namespace verbatim::tests {

TEST_CASE("puts, gets and accumulates honour a different type at the origin, the target and the result", "[windows]") {
  std::mt19937 generator(22);
  for (const int flavor : flavors) {
    for (const int count : {1, 12, unless_brief(360, 24), unless_brief(30240, 60)}) {
      CAPTURE(flavor, count);
      const Ints origin = Ints::random(count, generator), target = Ints::random(count, generator);
      const Ints result = Ints::random(count, generator);
      std::vector<int> blank = target.empty(), sent = origin.holding(rank_in()), got = result.empty();
      const TestWindow<int> window(flavor, blank.size(), gap);
      const int to = next_rank();
      const MPI_Aint start = window.at(to, Ints::start_of(blank) - blank.data());

      MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
      MPI_Put(Ints::start_of(sent), origin.count, origin.type, to, start, target.count, target.type, window);
      MPI_Win_fence(0, window);
      REQUIRE(std::ranges::equal(window.memory, target.holding(previous_rank())));
      MPI_Get_c(Ints::start_of(got), result.count, result.type, to, start, target.count, target.type, window);
      MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
      REQUIRE(got == result.holding(rank_in()));

      got = result.empty();
      std::vector<int> other = origin.holding(99);
      std::array<MPI_Request, 2> requests{};
      MPI_Win_lock_all(0, window);
      MPI_Rget_accumulate(Ints::start_of(other), origin.count, origin.type, Ints::start_of(got), result.count,
                          result.type, to, start, target.count, target.type, MPI_BXOR, window, &requests[0]);
      MPI_Raccumulate(Ints::start_of(sent), origin.count, origin.type, to, start, target.count, target.type, MPI_BXOR,
                      window, &requests[1]);
      MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
      REQUIRE(got == result.holding(rank_in()));
      std::ranges::fill(sent, 0);
      MPI_Win_unlock_all(window);
      REQUIRE(window.settled() == target.holding(99));
    }
  }
}

TEST_CASE("an operation outlives its datatype", "[windows]") {
  const TestWindow<int> window(MPI_WIN_FLAVOR_CREATE, 1200);
  const std::vector<int> ones(600, 1);
  MPI_Datatype every_other{};
  MPI_Type_vector(600, 1, 2, MPI_INT, &every_other);
  MPI_Type_commit(&every_other);
  MPI_Win_fence(0, window);
  MPI_Put(ones.data(), 600, MPI_INT, next_rank(), 0, 1, every_other, window);
  MPI_Accumulate(ones.data(), 600, MPI_INT, next_rank(), sizeof(int), 1, every_other, MPI_SUM, window);
  MPI_Type_free(&every_other);
  MPI_Win_fence(0, window);
  REQUIRE(std::ranges::count(window.memory, 1) == 1200);
}

TEST_CASE("an access outside the window is an error, and writes nothing", "[windows]") {
  for (const int flavor : flavors) {
    CAPTURE(flavor);
    const TestWindow<int> window(flavor, 8);
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    std::vector<int> ones(9, 1), got(9, gap);
    const Ints wide = Ints::strided(2, 1, 8);
    const int to = next_rank();
    MPI_Win_lock_all(0, window);
    for (const MPI_Aint at : {window.at(to, 7), window.at(to, -1), MPI_Aint{INT64_MAX - 3}, MPI_Aint{INT64_MIN}}) {
      CHECK(class_of(MPI_Put(ones.data(), 2, MPI_INT, to, at, 2, MPI_INT, window)) == MPI_ERR_RMA_RANGE);
      CHECK(class_of(MPI_Get(got.data(), 2, MPI_INT, to, at, 2, MPI_INT, window)) == MPI_ERR_RMA_RANGE);
      CHECK(class_of(MPI_Accumulate(ones.data(), 2, MPI_INT, to, at, 2, MPI_INT, MPI_SUM, window)) ==
            MPI_ERR_RMA_RANGE);
    }
    CHECK(class_of(MPI_Put(ones.data(), 2, MPI_INT, to, window.at(to), wide.count, wide.type, window)) ==
          MPI_ERR_RMA_RANGE);
    CHECK(class_of(MPI_Put(ones.data(), 2, MPI_INT, to, window.at(to), 1, MPI_INT, window)) == MPI_ERR_TRUNCATE);
    CHECK(class_of(MPI_Put(ones.data(), 1, MPI_INT, size_of(), 0, 1, MPI_INT, window)) == MPI_ERR_RANK);
    CHECK(class_of(MPI_Put(ones.data(), -1, MPI_INT, to, window.at(to), -1, MPI_INT, window)) == MPI_ERR_COUNT);
    CHECK(MPI_Put(ones.data(), 0, MPI_INT, to, 1000, 0, MPI_INT, window) == MPI_SUCCESS);
    CHECK(MPI_Put(ones.data(), 9, MPI_INT, MPI_PROC_NULL, 0, 9, MPI_INT, window) == MPI_SUCCESS);
    MPI_Win_unlock_all(window);
    CHECK(window.settled() == std::vector<int>(8));
    CHECK(got == std::vector<int>(9, gap));
  }
}

TEST_CASE("memory that was detached is out of reach, until it is attached again", "[windows]") {
  const TestWindow<int> window(MPI_WIN_FLAVOR_DYNAMIC, 2);
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  const auto put = [&](int value) {
    MPI_Barrier(MPI_COMM_WORLD);
    const int code = MPI_Put(&value, 1, MPI_INT, next_rank(), window.at(next_rank(), 1), 1, MPI_INT, window);
    MPI_Win_flush_all(window);
    MPI_Barrier(MPI_COMM_WORLD);
    return class_of(code);
  };
  MPI_Win_lock_all(0, window);
  CHECK(put(1) == MPI_SUCCESS);
  CHECK(class_of(MPI_Win_attach(window, &window.memory[1], sizeof(int))) == MPI_ERR_RMA_ATTACH);
  CHECK(class_of(MPI_Win_detach(window, &window.memory[1])) == MPI_ERR_RMA_ATTACH);
  MPI_Win_detach(window, window.memory.data());
  CHECK(put(2) == MPI_ERR_RMA_RANGE);
  CHECK(window.memory[1] == 1);
  MPI_Win_attach(window, &window.memory[1], sizeof(int));
  CHECK(put(3) == MPI_SUCCESS);
  MPI_Win_unlock_all(window);
  CHECK(window.settled()[1] == 3);
}

TEST_CASE("a window larger than the locked-memory limit works", "[large-window]") {
  constexpr int count = 3 << 20, part = 20000;
  for (const int flavor : flavors) {
    const TestWindow<int> window(flavor, count);
    std::vector<int> sevens(part, 7), got(part);
    const MPI_Aint last = window.at(next_rank(), count - part);
    MPI_Win_lock(MPI_LOCK_SHARED, next_rank(), 0, window);
    MPI_Put(sevens.data(), part, MPI_INT, next_rank(), last, part, MPI_INT, window);
    MPI_Win_flush(next_rank(), window);
    MPI_Get_accumulate(sevens.data(), part, MPI_INT, got.data(), part, MPI_INT, next_rank(), last, part, MPI_INT,
                       MPI_SUM, window);
    MPI_Win_unlock(next_rank(), window);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(got == sevens);
    CHECK(std::ranges::count(window.memory.last(part), 14) == part);
  }
}

}  // namespace verbatim::tests
