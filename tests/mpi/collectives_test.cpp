// The collectives that move data, against a plain reference, with types that differ from rank to rank.
#include <algorithm>
#include <array>
#include <numeric>

#include "tests/mpi/collective_forms.hpp"

namespace verbatim::tests {
namespace {

/// Either side of each threshold between algorithms.
constexpr std::array block_counts{0, 2, 60, 250, 1500, 20000};

/// A block for each rank. Ranks spread their ints differently: one in every 1, 2 or 3.
class Table {
 public:
  Table(std::vector<int> block_lengths, int variety)
      : counts(std::move(block_lengths)), spread_(1 + (rank_in() + variety) % 3) {
    // The v forms get their blocks in reverse, with a gap between them.
    displacements.resize(counts.size());
    int end = 0;
    for (std::size_t rank = counts.size(); rank-- > 0; end += counts[rank] + 1) displacements[rank] = end;
    MPI_Type_create_resized(MPI_INT, 0, spread_ * MPI_Aint{sizeof(int)}, &type);
    MPI_Type_commit(&type);
    ints_.assign(static_cast<std::size_t>(end) * spread_ + 1, gap);
  }
  Table(int blocks, int count, int variety) : Table(std::vector(blocks, count), variety) {
    for (int rank = 0; rank < blocks; ++rank) displacements[rank] = rank * count;
  }
  Table(const Table&) = delete;
  ~Table() { MPI_Type_free(&type); }

  int* data() { return ints_.data(); }
  /// `seed_for(block)` names the message in each block. A negative seed leaves it alone.
  void fill(auto seed_for) { ints_ = filled(ints_, seed_for); }
  bool holds(auto seed_for) const { return ints_ == filled(std::vector(ints_.size(), gap), seed_for); }
  std::vector<int> byte_displacements() const {
    std::vector<int> bytes = displacements;
    for (int& displacement : bytes) displacement *= spread_ * static_cast<int>(sizeof(int));
    return bytes;
  }

  std::vector<int> counts;
  std::vector<int> displacements;
  MPI_Datatype type = MPI_DATATYPE_NULL;

 private:
  std::vector<int> filled(std::vector<int> ints, auto seed_for) const {
    for (int block = 0; block < std::ssize(counts); ++block) {
      const int seed = seed_for(block);
      for (int at = 0; seed >= 0 && at < counts[block]; ++at)
        ints[(displacements[block] + at) * spread_] = pattern(seed, at);
    }
    return ints;
  }

  int spread_;
  std::vector<int> ints_;
};

std::vector<int> for_each_rank(auto value_for) {
  std::vector<int> values(size_of());
  for (int rank = 0; rank < size_of(); ++rank) values[rank] = value_for(rank);
  return values;
}

const auto own_rank = [](int /*block*/) { return rank_in(); };
const auto block_number = [](int block) { return block; };
const auto only_own_block = [](int block) { return block == rank_in() ? block : -1; };
const auto from_here = [](int to) { return rank_in() * 1000 + to; };
const auto to_here = [](int from) { return from * 1000 + rank_in(); };

}  // namespace

TEST_CASE("broadcast", "[collectives]") {
  for (const int count : {0, 2, 1500, 90001}) {
    for (const int root : {0, size_of() / 2, size_of() - 1}) {
      Table data(1, count, 0);
      if (rank_in() == root) data.fill([&](int) { return root; });
      RUN_COLLECTIVE(Bcast, bcast, data.data(), count, data.type, root, MPI_COMM_WORLD);
      REQUIRE(data.holds([&](int) { return root; }));
    }
  }
}

TEST_CASE("a broadcast may be N of a type of ten on one rank, and 10 N on the others", "[collectives]") {
  constexpr int tens = 30011;
  const Ints ints = Ints::contiguous(10 * tens);
  std::vector<int> array = rank_in() == 0 ? ints.holding(1) : ints.empty();
  MPI_Datatype ten = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(10, MPI_INT, &ten);
  MPI_Type_commit(&ten);
  MPI_Bcast(Ints::start_of(array), rank_in() == 0 ? tens : ints.count, rank_in() == 0 ? ten : MPI_INT, 0,
            MPI_COMM_WORLD);
  MPI_Type_free(&ten);
  REQUIRE((array == ints.holding(1)));
}

TEST_CASE("gather, then scatter", "[collectives]") {
  for (const int count : block_counts) {
    for (const bool in_place : {false, true}) {
      const int root = in_place ? size_of() - 1 : size_of() / 2;
      const bool is_root = rank_in() == root;
      Table own(1, count, 0), all(size_of(), count, 1), back(1, count, 2);
      own.fill(own_rank);
      if (in_place) all.fill(only_own_block);
      RUN_COLLECTIVE(Gather, gather, is_root && in_place ? MPI_IN_PLACE : own.data(), count, own.type, all.data(),
                     count, all.type, root, MPI_COMM_WORLD);
      REQUIRE((!is_root || all.holds(block_number)));
      RUN_COLLECTIVE(Scatter, scatter, all.data(), count, all.type, is_root && in_place ? MPI_IN_PLACE : back.data(),
                     count, back.type, root, MPI_COMM_WORLD);
      REQUIRE(((is_root && in_place) || back.holds(own_rank)));
    }
  }
}

TEST_CASE("gatherv, scatterv and allgatherv", "[collectives]") {
  for (const int scale : block_counts) {
    const std::vector<int> counts = for_each_rank([&](int rank) { return (rank + 1) % 3 * scale; });
    const int count = counts[rank_in()];
    const int root = size_of() / 2;
    Table own(1, count, 0), all(counts, 1), back(1, count, 2), everywhere(counts, 2);
    own.fill(own_rank);
    RUN_COLLECTIVE(Gatherv, gatherv, own.data(), count, own.type, all.data(), counts.data(), all.displacements.data(),
                   all.type, root, MPI_COMM_WORLD);
    REQUIRE((rank_in() != root || all.holds(block_number)));
    RUN_COLLECTIVE(Scatterv, scatterv, all.data(), counts.data(), all.displacements.data(), all.type, back.data(),
                   count, back.type, root, MPI_COMM_WORLD);
    REQUIRE(back.holds(own_rank));
    RUN_COLLECTIVE(Allgatherv, allgatherv, own.data(), count, own.type, everywhere.data(), counts.data(),
                   everywhere.displacements.data(), everywhere.type, MPI_COMM_WORLD);
    REQUIRE(everywhere.holds(block_number));
  }
}

TEST_CASE("allgather", "[collectives]") {
  for (const int count : block_counts) {
    for (const bool in_place : {false, true}) {
      Table own(1, count, 0), all(size_of(), count, 1);
      own.fill(own_rank);
      if (in_place) all.fill(only_own_block);
      RUN_COLLECTIVE(Allgather, allgather, in_place ? MPI_IN_PLACE : own.data(), count, own.type, all.data(), count,
                     all.type, MPI_COMM_WORLD);
      REQUIRE(all.holds(block_number));
    }
  }
}

TEST_CASE("alltoall", "[collectives][alltoall]") {
  for (const int count : block_counts) {
    for (const bool in_place : {false, true}) {
      CAPTURE(count, in_place);
      Table outgoing(size_of(), count, 0), incoming(size_of(), count, 1);
      (in_place ? incoming : outgoing).fill(from_here);
      RUN_COLLECTIVE(Alltoall, alltoall, in_place ? MPI_IN_PLACE : outgoing.data(), count, outgoing.type,
                     incoming.data(), count, incoming.type, MPI_COMM_WORLD);
      REQUIRE(incoming.holds(to_here));
    }
  }
}

TEST_CASE("alltoallv and alltoallw", "[collectives][alltoall]") {
  for (const int scale : {1, 1500, 20000}) {
    const auto count_for = [&](int from, int to) { return (2 * from + to) % 3 * scale; };
    const std::vector<int> sent = for_each_rank([&](int to) { return count_for(rank_in(), to); });
    const std::vector<int> received = for_each_rank([&](int from) { return count_for(from, rank_in()); });
    Table outgoing(sent, 0), by_v(received, 1), by_w(received, 2);
    outgoing.fill(from_here);
    RUN_COLLECTIVE(Alltoallv, alltoallv, outgoing.data(), sent.data(), outgoing.displacements.data(), outgoing.type,
                   by_v.data(), received.data(), by_v.displacements.data(), by_v.type, MPI_COMM_WORLD);
    REQUIRE(by_v.holds(to_here));
    RUN_COLLECTIVE(Alltoallw, alltoallw, outgoing.data(), sent.data(), outgoing.byte_displacements().data(),
                   std::vector(size_of(), outgoing.type).data(), by_w.data(), received.data(),
                   by_w.byte_displacements().data(), std::vector(size_of(), by_w.type).data(), MPI_COMM_WORLD);
    REQUIRE(by_w.holds(to_here));
  }
}

TEST_CASE("alltoall of blocks of columns", "[collectives][alltoall]") {
  // Each rank's share is 600 columns of 16 rows, so the blocks are large enough to move in place.
  constexpr int rows = 16, columns = 600;
  const int width = columns * size_of();
  MPI_Datatype share = MPI_DATATYPE_NULL, spaced = MPI_DATATYPE_NULL;
  MPI_Type_vector(rows, columns, width, MPI_INT, &share);
  MPI_Type_create_resized(share, 0, columns * sizeof(int), &spaced);
  MPI_Type_commit(&spaced);
  const auto matrix = [&](auto seed_for) {
    std::vector<int> ints(static_cast<std::size_t>(rows) * width);
    for (int at = 0; at < rows * width; ++at)
      ints[at] = pattern(seed_for(at % width / columns), at / width * columns + at % columns);
    return ints;
  };
  std::vector<int> incoming(static_cast<std::size_t>(rows) * width);
  MPI_Alltoall(matrix(from_here).data(), 1, spaced, incoming.data(), 1, spaced, MPI_COMM_WORLD);
  REQUIRE((incoming == matrix(to_here)));
  MPI_Type_free(&share);
  MPI_Type_free(&spaced);
}

TEST_CASE("in-place Ialltoallw, where ranks r and p swap r + p + 1 items", "[collectives][alltoall]") {
  const std::vector<int> counts = for_each_rank([](int other) { return rank_in() + other + 1; });
  std::vector<int> displacements, expected;
  for (int other = 0; other < size_of(); ++other) {
    displacements.push_back(static_cast<int>(expected.size() * sizeof(int)));
    expected.insert(expected.end(), counts[other], other);
  }
  std::vector<int> items(expected.size(), rank_in());
  MPI_Request request = MPI_REQUEST_NULL;
  const std::vector types(size_of(), MPI_INT);
  MPI_Ialltoallw(MPI_IN_PLACE, nullptr, nullptr, nullptr, items.data(), counts.data(), displacements.data(),
                 types.data(), MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  REQUIRE(items == expected);
}

TEST_CASE("Alltoallw of an empty type to a count of 0 sends no message", "[collectives][alltoall][unchecked]") {
  MPI_Datatype empty = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(0, MPI_INT, &empty);
  MPI_Type_commit(&empty);
  const std::vector threes(size_of(), 3), zeros(size_of(), 0);
  int outgoing = 0, incoming = 0;
  const Counters before = read_counters();
  MPI_Alltoallw(&outgoing, threes.data(), zeros.data(), std::vector(size_of(), empty).data(), &incoming, zeros.data(),
                zeros.data(), std::vector(size_of(), MPI_INT).data(), MPI_COMM_WORLD);
  REQUIRE(risen_since(before, "sent_").empty());
  MPI_Type_free(&empty);
}

TEST_CASE("a persistent alltoall moves each round's data", "[collectives][alltoall]") {
  for (const int count : {2, 20000}) {
    std::vector<int> outgoing(static_cast<std::size_t>(count) * size_of()), incoming(outgoing.size());
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Alltoall_init(outgoing.data(), count, MPI_INT, incoming.data(), count, MPI_INT, MPI_COMM_WORLD, MPI_INFO_NULL,
                      &request);
    for (int round = 0; round < 3; ++round) {
      std::ranges::fill(outgoing, round * 100 + rank_in());
      MPI_Start(&request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      int wrong = 0;
      for (int at = 0; at < std::ssize(incoming); ++at) wrong += incoming[at] != round * 100 + at / count;
      REQUIRE(wrong == 0);
    }
    MPI_Request_free(&request);
  }
}

TEST_CASE("neighbours in a periodic ring get the block that faces them", "[collectives]") {
  MPI_Comm ring = MPI_COMM_NULL;
  const int size = size_of(), periodic = 1;
  MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &periodic, 0, &ring);
  const std::array neighbours{(rank_in() + size - 1) % size, (rank_in() + 1) % size};
  for (const int count : {1, 2, 20000}) {
    Table outgoing(2, count, 0), swapped(2, count, 1), gathered(2, count, 2);
    outgoing.fill(from_here);
    RUN_COLLECTIVE(Neighbor_alltoall, neighbor_alltoall, outgoing.data(), count, outgoing.type, swapped.data(), count,
                   swapped.type, ring);
    REQUIRE(swapped.holds([&](int side) { return neighbours[side] * 1000 + 1 - side; }));
    RUN_COLLECTIVE(Neighbor_allgather, neighbor_allgather, outgoing.data(), count, outgoing.type, gathered.data(),
                   count, gathered.type, ring);
    REQUIRE(gathered.holds([&](int side) { return neighbours[side] * 1000; }));
  }
  MPI_Comm_free(&ring);
}

TEST_CASE("no rank leaves a barrier before the last has entered it", "[collectives]") {
  MPI_Request request = MPI_REQUEST_NULL;
  const bool is_late = rank_in() == size_of() / 2;
  int done = 0;
  if (!is_late) MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int look = 0; !is_late && look < 100 && !done; ++look) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  REQUIRE(!done);
  for (int other = 1; is_late && other < size_of(); ++other)
    MPI_Recv(nullptr, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (is_late) MPI_Ibarrier(MPI_COMM_WORLD, &request);
  if (!is_late) MPI_Send(nullptr, 0, MPI_INT, size_of() / 2, 0, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

}  // namespace verbatim::tests
