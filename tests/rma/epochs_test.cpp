#include "tests/rma/test_window.hpp"

namespace verbatim::tests {
namespace {

MPI_Group group_of_one(int rank) {
  MPI_Group world{}, group{};
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_incl(world, 1, &rank, &group);
  MPI_Group_free(&world);
  return group;
}

}  // namespace

TEST_CASE("post, start, complete and wait pass values round a ring", "[windows]") {
  MPI_Group next = group_of_one(next_rank()), previous = group_of_one(previous_rank());
  for (const int flavor : flavors) {
    const TestWindow<int> window(flavor, 1);
    for (int round = 0; round < 6; ++round) {
      const int value = 100 * round + rank_in(), assertion = round % 3 == 0 ? MPI_MODE_NOCHECK : 0;
      MPI_Win_post(previous, assertion, window);
      if (assertion != 0) MPI_Barrier(MPI_COMM_WORLD);
      MPI_Win_start(next, assertion, window);
      MPI_Put(&value, 1, MPI_INT, next_rank(), window.at(next_rank()), 1, MPI_INT, window);
      MPI_Win_complete(window);
      if (round % 2 == 0) MPI_Win_wait(window);
      for (int has_ended = round % 2 == 0; !has_ended;) MPI_Win_test(window, &has_ended);
      REQUIRE(window.memory[0] == 100 * round + previous_rank());
    }
  }
  MPI_Group_free(&next);
  MPI_Group_free(&previous);
}

TEST_CASE("exclusive locks keep out each other, shared locks and lock_all", "[windows]") {
  const int rounds = unless_brief(6, 2);
  for (const int flavor : flavors) {
    const TestWindow<int> window(flavor, 2);
    const int target = size_of() - 1;
    const auto read = [&] {
      std::array<int, 2> pair{};
      MPI_Get(pair.data(), 2, MPI_INT, target, window.at(target), 2, MPI_INT, window);
      MPI_Win_flush(target, window);
      REQUIRE(pair[0] == pair[1]);
      return pair[0];
    };
    for (int round = 0; round < rounds; ++round) {
      MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window);
      const int value = read() + 1;
      for (const int index : {0, 1}) {
        MPI_Put(&value, 1, MPI_INT, target, window.at(target, index), 1, MPI_INT, window);
        MPI_Win_flush(target, window);
      }
      MPI_Win_unlock(target, window);
      round % 2 == 0 ? MPI_Win_lock_all(0, window) : MPI_Win_lock(MPI_LOCK_SHARED, target, 0, window);
      read();
      round % 2 == 0 ? MPI_Win_unlock_all(window) : MPI_Win_unlock(target, window);
    }
    CHECK(window.settled()[0] == (rank_in() == target ? rounds * size_of() : 0));
  }
}

TEST_CASE("a call outside its epoch is an error, and writes nothing", "[windows]") {
  const TestWindow<int> window(MPI_WIN_FLAVOR_ALLOCATE, 1);
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  const int value = 5, own = rank_in();
  const auto put = [&](int rank) { return MPI_Put(&value, 1, MPI_INT, rank, 0, 1, MPI_INT, window); };
  const auto is_refused = [](int code) { return class_of(code) == MPI_ERR_RMA_SYNC; };
  MPI_Win handle = window;
  CHECK(string_of(put(next_rank())).starts_with("MPI_ERR_RMA_SYNC in MPI_Put: no access epoch is open to rank"));
  for (const auto call : {MPI_Win_complete, MPI_Win_wait, MPI_Win_unlock_all, MPI_Win_flush_all})
    CHECK(is_refused(call(window)));
  for (const auto call : {MPI_Win_unlock, MPI_Win_flush, MPI_Win_flush_local}) CHECK(is_refused(call(own, window)));
  CHECK(class_of(MPI_Win_lock(0, own, 0, window)) == MPI_ERR_LOCKTYPE);
  CHECK(class_of(MPI_Win_fence(1, window)) == MPI_ERR_ASSERT);

  MPI_Win_lock(MPI_LOCK_SHARED, own, 0, window);
  CHECK(is_refused(MPI_Win_lock(MPI_LOCK_SHARED, own, 0, window)));
  CHECK(is_refused(MPI_Win_lock_all(0, window)));
  CHECK(is_refused(MPI_Win_fence(0, window)));
  CHECK(is_refused(MPI_Win_start(MPI_GROUP_EMPTY, 0, window)));
  CHECK(is_refused(MPI_Win_free(&handle)));
  if (size_of() > 1) CHECK(is_refused(put(next_rank())));
  MPI_Win_unlock(own, window);
  CHECK(is_refused(put(own)));

  MPI_Win_start(MPI_GROUP_EMPTY, 0, window);
  CHECK(is_refused(put(own)));
  MPI_Win_complete(window);
  MPI_Win_fence(0, window);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  CHECK(is_refused(put(next_rank())));
  CHECK(window.settled()[0] == 0);
}

}  // namespace verbatim::tests
