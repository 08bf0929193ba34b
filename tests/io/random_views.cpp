#include "tests/io/random_views.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "tests/mpi/support.hpp"

namespace verbatim::tests {
namespace {

/// Counted in ints.
struct Shape {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  std::vector<int> ints;
  int extent = 0;
};

Shape with_extent(MPI_Datatype type, std::vector<int> ints, int extent) {
  Shape shape{MPI_DATATYPE_NULL, std::move(ints), extent};
  MPI_Type_create_resized(type, 0, extent * MPI_Aint{sizeof(int)}, &shape.type);
  if (type != MPI_INT) MPI_Type_free(&type);
  return shape;
}

/// Wraps a shape in a random constructor, whose blocks may be empty.
Shape wrapped(Shape inner, std::mt19937& random) {
  const int scale = inner.ints.size() == 1 && draw(random, 0, 3) == 0 ? 300 : 4;
  std::vector<int> lengths(draw(random, 1, inner.ints.size() < 100 ? 12 : 2)), starts(lengths.size());
  const int kind = draw(random, 0, 2), length = draw(random, 1, scale), stride = length + draw(random, 0, scale);
  int end = 0;
  for (int block = 0; block < std::ssize(lengths); ++block) {
    lengths[block] = kind == 0 ? length : draw(random, block == 0 ? 1 : 0, scale);
    starts[block] = kind == 0 ? block * stride : end + draw(random, 0, scale);
    end = starts[block] + lengths[block];
  }
  const int blocks = static_cast<int>(lengths.size());
  MPI_Datatype type = MPI_DATATYPE_NULL;
  if (kind == 0) MPI_Type_vector(blocks, length, stride, inner.type, &type);
  if (kind == 1) MPI_Type_indexed(blocks, lengths.data(), starts.data(), inner.type, &type);
  if (kind == 2) {
    std::vector<MPI_Aint> bytes(starts.begin(), starts.end());
    for (MPI_Aint& start : bytes) start *= inner.extent * MPI_Aint{sizeof(int)};
    MPI_Type_create_struct(blocks, lengths.data(), bytes.data(), std::vector(blocks, inner.type).data(), &type);
  }
  MPI_Type_free(&inner.type);
  std::vector<int> ints;
  for (int block = 0; block < blocks; ++block) {
    for (int copy = starts[block]; copy < starts[block] + lengths[block]; ++copy) {
      for (const int at : inner.ints) ints.push_back(copy * inner.extent + at);
    }
  }
  return with_extent(type, std::move(ints), end * inner.extent + draw(random, 0, 2));
}

/// The ranks' views overlap each other, and leave holes.
Shape any_shape(std::mt19937& random) {
  Shape shape = with_extent(MPI_INT, {0}, 1);
  for (int levels = draw(random, 0, 3); levels > 0 && shape.extent < 2000; --levels)
    shape = wrapped(std::move(shape), random);
  return shape;
}

/// The ranks' views fill the file.
Shape slab(std::array<int, 3> sizes, int axis, int rank, int ranks) {
  const std::array<int, 3> own = sizes;
  std::array<int, 3> starts{};
  starts[axis] = rank * own[axis];
  sizes[axis] *= ranks;
  Shape shape{.ints = {}, .extent = sizes[0] * sizes[1] * sizes[2]};
  MPI_Type_create_subarray(3, sizes.data(), own.data(), starts.data(), MPI_ORDER_C, MPI_INT, &shape.type);
  for (int at = 0; at < shape.extent; ++at) {
    const std::array<int, 3> index{at / sizes[2] / sizes[1], at / sizes[2] % sizes[1], at % sizes[2]};
    if (index[axis] / own[axis] == rank) shape.ints.push_back(at);
  }
  return shape;
}

}  // namespace

RandomViews::RandomViews(std::mt19937& random) {
  const bool has_slabs = draw(random, 0, 2) == 0;
  const std::array<int, 3> sizes{draw(random, 1, 6), draw(random, 1, 6), draw(random, 1, 40)};
  const int axis = draw(random, 0, 2), header = draw(random, 0, 5000);
  for (int rank = 0; rank < size_of(); ++rank) {
    Shape shape = has_slabs ? slab(sizes, axis, rank, size_of()) : any_shape(random);
    PlainView& view = of_rank.emplace_back();
    view.displacement = header + (has_slabs ? 0 : draw(random, 0, 3000));
    view.extent = shape.extent * sizeof(int);
    for (const int at : shape.ints) {
      for (std::size_t byte = 0; byte < sizeof(int); ++byte) view.bytes.push_back(at * sizeof(int) + byte);
    }
    rank == rank_in() ? MPI_Type_commit(&(own_type = shape.type)) : MPI_Type_free(&shape.type);
  }
}

}  // namespace verbatim::tests
