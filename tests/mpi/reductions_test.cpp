// The collectives that reduce, against a plain loop over the ranks in order.
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <numeric>

#include "tests/mpi/collective_forms.hpp"

namespace verbatim::tests {
namespace {

/// The function x -> factor * x + term, with a hole between the fields that no collective may write.
struct Affine {
  std::uint32_t factor = 0;
  std::uint32_t hole = 0xdead;
  std::uint32_t term = 0;
  bool operator==(const Affine&) const = default;
};
using Row = std::vector<Affine>;

/// Composing is associative but does not commute. Adding does both.
Affine apply(bool commutes, const Affine& left, const Affine& right) {
  if (commutes) return {.factor = left.factor + right.factor, .term = left.term + right.term};
  return {.factor = left.factor * right.factor, .term = left.term * right.factor + right.term};
}

struct Operator {
  explicit Operator(bool is_commutative) : commutes(is_commutative) {
    MPI_Type_vector(2, 1, 2, MPI_UINT32_T, &type);
    MPI_Type_commit(&type);
    const auto compose = [](void* in, void* inout, int* count, MPI_Datatype* /*type*/) {
      for (int at = 0; at < *count; ++at) {
        Affine& right = static_cast<Affine*>(inout)[at];
        const Affine both = apply(false, static_cast<Affine*>(in)[at], right);
        right.factor = both.factor;
        right.term = both.term;
      }
    };
    if (!commutes) MPI_Op_create(compose, 0, &op);
  }
  Operator(const Operator&) = delete;
  ~Operator() {
    MPI_Type_free(&type);
    if (!commutes) MPI_Op_free(&op);
  }

  static Row row_of(int rank, int count) {
    Row row(count);
    for (int at = 0; at < count; ++at)
      row[at] = {.factor = pattern(rank, at) | 1U, .term = pattern(rank + 500, at) + 0U};
    return row;
  }
  Row over_first(int ranks, int count) const {
    Row result = row_of(0, count);
    for (int rank = 1; rank < ranks; ++rank) {
      std::ranges::transform(result, row_of(rank, count), result.begin(),
                             [&](auto left, auto right) { return apply(commutes, left, right); });
    }
    return result;
  }

  bool commutes;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Op op = MPI_SUM;
};

/// Calls `test(operation, count, input, output)`. In place, `input` is `MPI_IN_PLACE` and `output` holds the data.
void for_each_case(auto test) {
  for (const bool commutes : {true, false}) {
    const Operator operation(commutes);
    for (const int count : {0, 1, 7, 1300, 41001}) {
      for (const bool in_place : {false, true}) {
        CAPTURE(commutes, count, in_place);
        Row input = Operator::row_of(rank_in(), count);
        Row output = in_place ? input : Row(count);
        test(operation, count, in_place ? MPI_IN_PLACE : input.data(), output);
      }
    }
  }
}

template <class T>
bool reduces_to(MPI_Datatype type, MPI_Op op, T left, T right, T expected) {
  // Long enough for both the vector loop and its tail.
  std::vector<T> in(67, left), inout(67, right);
  MPI_Reduce_local(in.data(), inout.data(), 67, type, op);
  return std::ranges::count(inout, expected) == 67;
}

}  // namespace

TEST_CASE("allreduce", "[collectives]") {
  for_each_case([](const Operator& operation, int count, void* input, Row& output) {
    RUN_COLLECTIVE(Allreduce, allreduce, input, output.data(), count, operation.type, operation.op, MPI_COMM_WORLD);
    REQUIRE((output == operation.over_first(size_of(), count)));
  });
}

TEST_CASE("reduce", "[collectives]") {
  for_each_case([](const Operator& operation, int count, void* input, Row& output) {
    const int root = count % size_of();
    if (input == MPI_IN_PLACE && rank_in() != root) input = output.data();
    RUN_COLLECTIVE(Reduce, reduce, input, rank_in() == root ? output.data() : nullptr, count, operation.type,
                   operation.op, root, MPI_COMM_WORLD);
    REQUIRE((rank_in() != root || output == operation.over_first(size_of(), count)));
  });
}

TEST_CASE("scan and exscan", "[collectives]") {
  for_each_case([](const Operator& operation, int count, void* input, Row& output) {
    Row exclusive = output;
    RUN_COLLECTIVE(Scan, scan, input, output.data(), count, operation.type, operation.op, MPI_COMM_WORLD);
    REQUIRE((output == operation.over_first(rank_in() + 1, count)));
    RUN_COLLECTIVE(Exscan, exscan, input, exclusive.data(), count, operation.type, operation.op, MPI_COMM_WORLD);
    REQUIRE((rank_in() == 0 || exclusive == operation.over_first(rank_in(), count)));
  });
}

TEST_CASE("reduce_scatter, uneven and in blocks", "[collectives]") {
  for_each_case([](const Operator& operation, int count, void* input, Row& output) {
    const Row all = operation.over_first(size_of(), count);
    const int block = count / size_of();
    Row blocks = output;
    RUN_COLLECTIVE(Reduce_scatter_block, reduce_scatter_block, input, blocks.data(), block, operation.type,
                   operation.op, MPI_COMM_WORLD);
    REQUIRE(std::equal(blocks.begin(), blocks.begin() + block, all.begin() + rank_in() * block));

    std::vector<int> counts(size_of());
    for (int rank = 0; rank < size_of(); ++rank) counts[rank] = rank % 3 == 1 ? 0 : block;
    RUN_COLLECTIVE(Reduce_scatter, reduce_scatter, input, output.data(), counts.data(), operation.type, operation.op,
                   MPI_COMM_WORLD);
    REQUIRE(std::equal(output.begin(), output.begin() + counts[rank_in()],
                       all.begin() + std::reduce(counts.begin(), counts.begin() + rank_in())));
  });
}

TEST_CASE("arrays of a predefined type, which are combined as they arrive", "[collectives]") {
  const int ranks = size_of();
  for (const int count : {2048, 7001, 150'001}) {
    for (const bool in_place : {false, true}) {
      CAPTURE(count, in_place);
      std::vector<int> own(count), expected(count), output(count);
      std::iota(own.begin(), own.end(), rank_in());
      for (int at = 0; at < count; ++at) expected[at] = ranks * at + ranks * (ranks - 1) / 2;
      const auto input = [&](bool is_allowed = true) {
        output = in_place ? own : std::vector<int>(count, -1);
        return in_place && is_allowed ? MPI_IN_PLACE : own.data();
      };

      void* sent = input(rank_in() == ranks - 1);
      RUN_COLLECTIVE(Reduce, reduce, sent, output.data(), count, MPI_INT, MPI_SUM, ranks - 1, MPI_COMM_WORLD);
      REQUIRE((rank_in() != ranks - 1 || output == expected));

      const int block = count / ranks;
      sent = input();
      RUN_COLLECTIVE(Reduce_scatter_block, reduce_scatter_block, sent, output.data(), block, MPI_INT, MPI_SUM,
                     MPI_COMM_WORLD);
      REQUIRE(std::equal(output.begin(), output.begin() + block, expected.begin() + rank_in() * block));

      MPI_Request request = MPI_REQUEST_NULL;
      sent = input();
      MPI_Allreduce_init(sent, output.data(), count, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
      for (int round = 0; round < 2; ++round) {
        std::ranges::copy(own, output.begin());
        // In the second round, the first data is there before the receives of the odd ranks.
        const bool is_late = round == 1 && rank_in() % 2 == 1;
        if (is_late) MPI_Barrier(MPI_COMM_WORLD);
        MPI_Start(&request);
        if (round == 1 && !is_late) MPI_Barrier(MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        REQUIRE((output == expected));
      }
      MPI_Request_free(&request);
    }
  }
}

TEST_CASE("every rank and element gets the same zero as the maximum of both zeros", "[collectives]") {
  for (const int count : {3001, 50001}) {
    const std::vector<double> own(count, rank_in() == 0 ? -0.0 : 0.0);
    std::vector<double> largest(count);
    MPI_Allreduce(own.data(), largest.data(), count, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    double first = largest[0];
    MPI_Bcast(&first, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    REQUIRE(std::ranges::all_of(largest, [&](double zero) { return std::signbit(zero) == std::signbit(first); }));
  }
}

TEST_CASE("every rank gets the same bits from a sum that depends on its order", "[collectives]") {
  for (const int count : {3, 50000}) {
    std::mt19937 generator(rank_in());
    std::vector<double> values(count);
    for (double& value : values)
      value = std::ldexp(static_cast<double>(generator()) - 2e9, static_cast<int>(generator() % 80));
    MPI_Allreduce(MPI_IN_PLACE, values.data(), count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    std::vector<double> of_rank_0 = values;
    MPI_Bcast(of_rank_0.data(), count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    REQUIRE((values == of_rank_0));
  }
}

TEST_CASE("of two NaNs, a sum and a product keep the left one, wherever it lies in the array", "[collectives]") {
  const auto check = [](MPI_Datatype type, auto nan) {
    for (MPI_Op op : {MPI_SUM, MPI_PROD}) {
      for (int count = 1; count < 40; ++count) {
        std::vector left(count, -nan), right(count, nan);
        MPI_Reduce_local(left.data(), right.data(), count, type, op);
        REQUIRE(std::ranges::all_of(right, [](auto value) { return std::isnan(value) && std::signbit(value); }));
      }
    }
  };
  check(MPI_FLOAT, std::nanf(""));
  check(MPI_DOUBLE, std::nan(""));
}

TEST_CASE("the predefined operators", "[collectives]") {
  REQUIRE(reduces_to<signed char>(MPI_SIGNED_CHAR, MPI_MIN, -3, 2, -3));
  REQUIRE(reduces_to<unsigned char>(MPI_UNSIGNED_CHAR, MPI_MAX, 200, 2, 200));
  REQUIRE(reduces_to<unsigned short>(MPI_UNSIGNED_SHORT, MPI_PROD, 65535, 65535, 1));
  REQUIRE(reduces_to<int>(MPI_INT, MPI_PROD, -4, 5, -20));
  REQUIRE(reduces_to<int>(MPI_INT, MPI_LAND, 4, 2, 1));
  REQUIRE(reduces_to<long>(MPI_LONG, MPI_LXOR, 4, 2, 0));
  REQUIRE(reduces_to<long>(MPI_LONG, MPI_LOR, 0, 1L << 40, 1));
  REQUIRE(reduces_to<unsigned char>(MPI_BYTE, MPI_BXOR, 6, 3, 5));
  REQUIRE(reduces_to<unsigned>(MPI_UNSIGNED, MPI_BAND, 6, 3, 2));
  REQUIRE(reduces_to<std::int64_t>(MPI_INT64_T, MPI_BOR, 6, 3, 7));
  REQUIRE(reduces_to<float>(MPI_FLOAT, MPI_MAX, -1.5F, -2, -1.5F));
  REQUIRE(reduces_to<long double>(MPI_LONG_DOUBLE, MPI_SUM, 1.5, 2, 3.5));
  REQUIRE(reduces_to<std::complex<double>>(MPI_C_DOUBLE_COMPLEX, MPI_PROD, {1, 2}, {3, 4}, {-5, 10}));
  REQUIRE(reduces_to<std::pair<double, int>>(MPI_DOUBLE_INT, MPI_MINLOC, {1, 9}, {2, 3}, {1, 9}));
  REQUIRE(reduces_to<std::pair<short, int>>(MPI_SHORT_INT, MPI_MAXLOC, {2, 9}, {2, 3}, {2, 3}));
}

}  // namespace verbatim::tests
