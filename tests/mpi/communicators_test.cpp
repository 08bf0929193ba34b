// Groups, communicators, topologies, attributes and info objects. Three ranks or more.
#include <algorithm>
#include <array>
#include <numeric>

#include "tests/mpi/support.hpp"

namespace verbatim::tests {
namespace {

/// The world ranks of the members, by asking them: of the other side, in an intercommunicator.
std::vector<int> members_of(MPI_Comm comm) {
  int is_inter = 0, size = size_of(comm);
  MPI_Comm_test_inter(comm, &is_inter);
  if (is_inter) MPI_Comm_remote_size(comm, &size);
  std::vector<int> members(size);
  const int own = rank_in();
  MPI_Allgather(&own, 1, MPI_INT, members.data(), 1, MPI_INT, comm);
  return members;
}

std::vector<int> world_ranks(auto is_wanted) {
  std::vector<int> ranks;
  for (int rank = 0; rank < size_of(); ++rank) {
    if (is_wanted(rank)) ranks.push_back(rank);
  }
  return ranks;
}

int comparison(MPI_Comm first, MPI_Comm second) {
  int result = 0;
  MPI_Comm_compare(first, second, &result);
  return result;
}

}  // namespace

TEST_CASE("split orders by key, and a duplicate keeps its messages apart", "[objects]") {
  MPI_Comm half = MPI_COMM_NULL, copy = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank_in() % 2, -rank_in(), &half);
  std::vector<int> expected = world_ranks([](int rank) { return rank % 2 == rank_in() % 2; });
  std::ranges::reverse(expected);
  REQUIRE(members_of(half) == expected);

  MPI_Request requests[3];
  MPI_Comm_idup(half, &copy, requests);
  MPI_Wait(requests, MPI_STATUS_IGNORE);
  REQUIRE(std::pair(comparison(half, copy), comparison(half, MPI_COMM_WORLD)) ==
          std::pair<int, int>(MPI_CONGRUENT, MPI_UNEQUAL));
  std::array values{1, 2, 0, 0};
  const int next = (rank_in(half) + 1) % size_of(half);
  MPI_Isend(&values[0], 1, MPI_INT, next, 0, half, &requests[0]);
  MPI_Isend(&values[1], 1, MPI_INT, next, 0, copy, &requests[1]);
  MPI_Recv(&values[3], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, copy, MPI_STATUS_IGNORE);
  MPI_Irecv(&values[2], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &requests[2]);
  MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  REQUIRE(values == std::array{1, 2, 1, 2});
  MPI_Comm_free(&copy);
  MPI_Comm_free(&half);
}

TEST_CASE("groups combine in the standard's order, and make communicators", "[objects]") {
  MPI_Group world = MPI_GROUP_NULL, chosen = MPI_GROUP_NULL, rest = MPI_GROUP_NULL, both = MPI_GROUP_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  int range[1][3] = {{2, 0, -2}};
  MPI_Group_range_incl(world, 1, range, &chosen);
  MPI_Group_difference(world, chosen, &rest);
  MPI_Group_union(chosen, rest, &both);
  int result = 0;
  MPI_Group_compare(both, world, &result);
  REQUIRE(result == MPI_SIMILAR);
  std::array ranks{0, 1, 2, MPI_PROC_NULL};
  MPI_Group_translate_ranks(world, 4, ranks.data(), chosen, ranks.data());
  REQUIRE(ranks == std::array{1, MPI_UNDEFINED, 0, MPI_PROC_NULL});

  MPI_Comm by_all = MPI_COMM_NULL, by_members = MPI_COMM_NULL;
  MPI_Comm_create(MPI_COMM_WORLD, chosen, &by_all);
  REQUIRE((by_all != MPI_COMM_NULL) == (rank_in() == 0 || rank_in() == 2));
  if (by_all != MPI_COMM_NULL) {
    MPI_Comm_create_group(MPI_COMM_WORLD, chosen, 7, &by_members);
    REQUIRE((members_of(by_all) == std::vector{2, 0} && members_of(by_members) == std::vector{2, 0}));
    MPI_Comm_free(&by_all);
    MPI_Comm_free(&by_members);
  }
  for (MPI_Group* group : {&world, &chosen, &rest, &both}) MPI_Group_free(group);
}

TEST_CASE("an intercommunicator's collectives cross between its sides", "[objects]") {
  const bool is_low = rank_in() < size_of() / 2;
  const std::vector<int> others = world_ranks([&](int rank) { return (rank < size_of() / 2) != is_low; });
  MPI_Comm side = MPI_COMM_NULL, inter = MPI_COMM_NULL, copy = MPI_COMM_NULL, merged = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, is_low, 0, &side);
  MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, others.front(), 3, &inter);
  MPI_Comm_dup(inter, &copy);
  REQUIRE(members_of(copy) == others);

  const int own = rank_in();
  const int total = std::reduce(others.begin(), others.end());
  int sum = 0;
  MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, inter);
  REQUIRE(sum == total);
  const int root = is_low ? 0 : rank_in(side) == 0 ? MPI_ROOT : MPI_PROC_NULL;
  int value = own;
  MPI_Bcast(&value, 1, MPI_INT, root, inter);
  REQUIRE(value == (is_low ? others.front() : own));
  std::vector<int> gathered(others.size());
  MPI_Gather(&own, 1, MPI_INT, gathered.data(), 1, MPI_INT, root, inter);
  MPI_Reduce(&own, &value, 1, MPI_INT, MPI_SUM, root, inter);
  REQUIRE((root != MPI_ROOT || (gathered == others && value == total)));
  MPI_Scatter(gathered.data(), 1, MPI_INT, &value, 1, MPI_INT, root, inter);
  REQUIRE((!is_low || value == own));
  MPI_Barrier(inter);

  MPI_Intercomm_merge(inter, is_low, &merged);
  REQUIRE(members_of(merged).front() == size_of() / 2);
  for (MPI_Comm* comm : {&side, &inter, &copy, &merged}) MPI_Comm_free(comm);
}

TEST_CASE("groups alone make communicators and intercommunicators", "[objects]") {
  MPI_Group world = MPI_GROUP_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  const int first = 0;
  std::array<MPI_Group, 2> sides{};
  MPI_Group_incl(world, 1, &first, &sides[0]);
  MPI_Group_excl(world, 1, &first, &sides[1]);
  const int own = rank_in() != 0;
  MPI_Comm side = MPI_COMM_NULL, inter = MPI_COMM_NULL;
  REQUIRE(class_of(MPI_Comm_create_from_group(sides[!own], "other", MPI_INFO_NULL, MPI_ERRORS_RETURN, &side)) ==
          MPI_ERR_GROUP);
  MPI_Comm_create_from_group(sides[own], "side", MPI_INFO_NULL, MPI_ERRORS_RETURN, &side);
  REQUIRE(std::pair(rank_in(side), size_of(side)) == std::pair(rank_in() - own, own ? size_of() - 1 : 1));
  REQUIRE(class_of(MPI_Bcast(nullptr, 0, MPI_INT, size_of(), side)) == MPI_ERR_ROOT);

  MPI_Intercomm_create_from_groups(sides[own], 0, sides[!own], 0, "both", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &inter);
  int one = 1, others = 0;
  MPI_Allreduce(&one, &others, 1, MPI_INT, MPI_SUM, inter);
  REQUIRE(others == size_of() - size_of(side));
  for (MPI_Comm* comm : {&side, &inter}) MPI_Comm_free(comm);
  for (MPI_Group* group : {&world, &sides[0], &sides[1]}) MPI_Group_free(group);
}

TEST_CASE("each attribute's delete callback may free the keyval", "[objects]") {
  const auto free_keyval = [](MPI_Comm /*comm*/, int keyval, void* calls, void* /*state*/) {
    ++*static_cast<int*>(calls);
    return MPI_Comm_free_keyval(&keyval);
  };
  int keyval = MPI_KEYVAL_INVALID, calls = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_keyval, &keyval, nullptr);
  std::array<MPI_Comm, 2> copies{};
  for (MPI_Comm& copy : copies) {
    MPI_Comm_dup(MPI_COMM_SELF, &copy);
    MPI_Comm_set_attr(copy, keyval, &calls);
  }
  for (MPI_Comm& copy : copies) MPI_Comm_free(&copy);
  REQUIRE(calls == 2);
}

TEST_CASE("only MPI_INFO_ENV has the job's size, which is not known at all times", "[objects]") {
  MPI_Info made = MPI_INFO_NULL;
  MPI_Info_create_env(0, nullptr, &made);
  for (MPI_Info info : {MPI_INFO_ENV, made}) {
    std::array<char, 16> value{};
    int length = value.size(), found = 0;
    MPI_Info_get_string(info, "maxprocs", &length, value.data(), &found);
    REQUIRE(value.data() == (info == made ? "" : std::to_string(size_of())));
  }
  MPI_Info_free(&made);
}

TEST_CASE("Dims_create balances the free dimensions", "[objects]") {
  const auto dims_for = [](int nodes, std::vector<int> dims) {
    MPI_Dims_create(nodes, static_cast<int>(dims.size()), dims.data());
    return dims;
  };
  REQUIRE(dims_for(6, {0, 3, 0}) == std::vector{2, 3, 1});
  REQUIRE(dims_for(72, {0, 0}) == std::vector{9, 8});
  REQUIRE(dims_for(360, {0, 0, 0}) == std::vector{10, 6, 6});
  REQUIRE(dims_for(1, {0, 0}) == std::vector{1, 1});
  REQUIRE(dims_for(2147483647, {0, 0}) == std::vector{2147483647, 1});
  REQUIRE(dims_for(729000000, {0, 0, 0, 0, 0, 0}) == std::vector(6, 30));
}

TEST_CASE("a grid shifts and divides, and a distributed graph reaches both ends of an edge", "[objects]") {
  const int size = size_of(), rank = rank_in();
  MPI_Comm grid = MPI_COMM_NULL, line = MPI_COMM_NULL, graph = MPI_COMM_NULL;
  MPI_Cart_create(MPI_COMM_WORLD, 2, std::array{size, 1}.data(), std::array{0, 1}.data(), 1, &grid);
  int source = 0, destination = 0;
  MPI_Cart_shift(grid, 0, 2, &source, &destination);
  REQUIRE(std::pair(source, destination) ==
          std::pair(rank < 2 ? MPI_PROC_NULL : rank - 2, rank + 2 < size ? rank + 2 : MPI_PROC_NULL));
  MPI_Cart_sub(grid, std::array{0, 1}.data(), &line);
  REQUIRE(members_of(line) == std::vector{rank});

  // Each rank describes the next rank's edge.
  const int from = (rank + 1) % size, to = (rank + 2) % size, degree = 1;
  MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &from, &degree, &to, &from, MPI_INFO_NULL, 0, &graph);
  std::array<int, 4> found{};
  MPI_Dist_graph_neighbors(graph, 1, &found[0], &found[1], 1, &found[2], &found[3]);
  const int previous = (rank + size - 1) % size;
  REQUIRE(found == std::array{previous, previous, from, rank});
  for (MPI_Comm* comm : {&grid, &line, &graph}) MPI_Comm_free(comm);
}

TEST_CASE("attributes are copied and deleted by their callbacks, even after the keyval is freed", "[objects]") {
  std::vector<void*> deleted;
  const auto note = [](MPI_Comm /*comm*/, int /*keyval*/, void* value, void* state) {
    static_cast<std::vector<void*>*>(state)->push_back(value);
    return MPI_SUCCESS;
  };
  int copied = 0, dropped = 0, flag = 0;
  MPI_Comm_create_keyval(MPI_COMM_DUP_FN, note, &copied, &deleted);
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &dropped, nullptr);
  MPI_Comm first = MPI_COMM_NULL, second = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &first);
  MPI_Comm_set_attr(first, copied, &first);
  MPI_Comm_set_attr(first, copied, &second);
  MPI_Comm_set_attr(first, dropped, &first);
  MPI_Comm_dup(first, &second);
  void* value = nullptr;
  MPI_Comm_get_attr(second, dropped, &value, &flag);
  REQUIRE(!flag);
  MPI_Comm_free_keyval(&copied);
  MPI_Comm_free_keyval(&dropped);
  MPI_Comm_free(&first);
  MPI_Comm_free(&second);
  REQUIRE(deleted == std::vector<void*>{&first, &second, &second});

  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &value, &flag);
  REQUIRE((flag && *static_cast<int*>(value) == INT32_MAX));
}

TEST_CASE("info objects keep their values, and handles survive being integers", "[objects]") {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, "colour", "vermilion");
  char value[4];
  int length = sizeof value, flag = 0;
  MPI_Info_get_string(MPI_Info_f2c(MPI_Info_c2f(info)), "colour", &length, value, &flag);
  REQUIRE(std::tuple(std::string(value), length, flag) == std::tuple("ver", 10, 1));
  MPI_Info_free(&info);

  REQUIRE(MPI_T_cvar_get_num(&length) == MPI_T_ERR_NOT_INITIALIZED);
  MPI_T_init_thread(MPI_THREAD_SINGLE, &flag);
  REQUIRE((MPI_T_event_get_num(&length) == MPI_SUCCESS && length == 0));
  REQUIRE(MPI_T_pvar_get_index("anything", MPI_T_PVAR_CLASS_COUNTER, &length) == MPI_T_ERR_INVALID_NAME);
  MPI_T_finalize();
}

TEST_CASE("disconnecting finishes the requests that were freed", "[objects]") {
  constexpr int count = 100000;
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  const std::vector<int> outgoing(count, 7);
  std::vector<int> incoming(count);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(incoming.data(), count, MPI_INT, MPI_ANY_SOURCE, 0, comm, &request);
  MPI_Request_free(&request);
  MPI_Isend(outgoing.data(), count, MPI_INT, (rank_in() + 1) % size_of(), 0, comm, &request);
  MPI_Request_free(&request);
  // This one never meets a send, and must hold nothing up.
  MPI_Precv_init(nullptr, 1, 0, MPI_INT, 0, 0, comm, MPI_INFO_NULL, &request);
  MPI_Request_free(&request);
  REQUIRE(MPI_Comm_disconnect(&comm) == MPI_SUCCESS);
  REQUIRE(comm == MPI_COMM_NULL);
  REQUIRE((incoming == outgoing));
}

}  // namespace verbatim::tests
