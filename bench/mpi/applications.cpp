// Two small applications that describe their data with derived datatypes.
#include <array>
#include <complex>
#include <deque>

#include "benchmark.hpp"

namespace verbatim::bench {
namespace {

/// One step of a 7-point stencil on a periodic grid, with a cube of cells on each rank. The inside is computed while
/// the six faces travel.
class Halo final : public Trial {
 public:
  Halo(const Job& job, std::size_t side)
      : side_(static_cast<int>(side)), cells_((side + 2) * (side + 2) * (side + 2)), next_(cells_.size()) {
    const std::array periodic{1, 1, 1};
    MPI_Dims_create(job.ranks, 3, ranks_.data());
    // The most ranks go along the last axis, whose faces are the most scattered.
    std::swap(ranks_[0], ranks_[2]);
    MPI_Cart_create(MPI_COMM_WORLD, 3, ranks_.data(), periodic.data(), 0, &grid_);
    MPI_Cart_coords(grid_, job.rank, 3, place_.data());
    for (int axis = 0; axis < 3; ++axis) {
      MPI_Cart_shift(grid_, axis, 1, &neighbours_[axis][0], &neighbours_[axis][1]);
      for (const int layer : {0, 1, side_, side_ + 1}) faces_.emplace_back(face(axis, layer));
    }
  }
  ~Halo() override { MPI_Comm_free(&grid_); }

  double run(int iterations) override {
    return seconds_for_each(iterations, [&] {
      std::array<MPI_Request, 12> requests{};
      MPI_Request* next = requests.data();
      for (int axis = 0; axis < 3; ++axis) {
        const auto [below, above] = neighbours_[axis];
        MPI_Irecv(cells_.data(), 1, faces_[4 * axis], below, 2 * axis, grid_, next++);
        MPI_Irecv(cells_.data(), 1, faces_[4 * axis + 3], above, 2 * axis + 1, grid_, next++);
        MPI_Isend(cells_.data(), 1, faces_[4 * axis + 2], above, 2 * axis, grid_, next++);
        MPI_Isend(cells_.data(), 1, faces_[4 * axis + 1], below, 2 * axis + 1, grid_, next++);
      }
      for_each_row([&](int x, int y, bool is_on_face) { is_on_face ? void() : relax(x, y, 2, side_ - 1); });
      MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
      for_each_row([&](int x, int y, bool is_on_face) {
        relax(x, y, 1, is_on_face ? side_ - 1 : 1);
        relax(x, y, side_, side_);
      });
      cells_.swap(next_);
    });
  }

  void fill(int seed) override {
    for_each_row([&](int x, int y, bool /*is_on_face*/) {
      for (int z = 1; z <= side_; ++z) cells_[index(x, y, z)] = initial(seed, {x, y, z});
    });
  }

  bool is_right(int seed) override {
    int wrong = 0;
    for_each_row([&](int x, int y, bool /*is_on_face*/) {
      for (int z = 1; z <= side_; ++z) {
        double sum = 2 * initial(seed, {x, y, z});
        for (const int step : {-1, 1})
          sum += initial(seed, {x + step, y, z}) + initial(seed, {x, y + step, z}) + initial(seed, {x, y, z + step});
        wrong += cells_[index(x, y, z)] != sum / 8;
      }
    });
    return wrong == 0;
  }

  std::size_t bytes() const override { return 6 * sizeof(double) * side_ * side_; }

 private:
  std::size_t index(int x, int y, int z) const { return (x * (side_ + std::size_t{2}) + y) * (side_ + 2) + z; }

  MPI_Datatype face(int axis, int layer) const {
    const std::array sizes{side_ + 2, side_ + 2, side_ + 2};
    std::array part{side_, side_, side_}, starts{1, 1, 1};
    part[axis] = 1;
    starts[axis] = layer;
    MPI_Datatype type{};
    MPI_Type_create_subarray(3, sizes.data(), part.data(), starts.data(), MPI_ORDER_C, MPI_DOUBLE, &type);
    return type;
  }

  template <class Visit>
  void for_each_row(Visit visit) const {
    for (int x = 1; x <= side_; ++x) {
      for (int y = 1; y <= side_; ++y) visit(x, y, x == 1 || x == side_ || y == 1 || y == side_);
    }
  }

  void relax(int x, int y, int first, int last) {
    const auto row = [&](int dx, int dy) { return &cells_[index(x + dx, y + dy, 0)]; };
    const double *here = row(0, 0), *west = row(-1, 0), *east = row(1, 0), *south = row(0, -1), *north = row(0, 1);
    double* out = &next_[index(x, y, 0)];
    for (int z = first; z <= last; ++z)
      out[z] = (2 * here[z] + here[z - 1] + here[z + 1] + west[z] + east[z] + south[z] + north[z]) / 8;
  }

  /// A small whole number, so that sums are exact, from the cell's place in the whole grid.
  double initial(int seed, std::array<int, 3> cell) const {
    unsigned mixed = seed;
    for (int axis = 0; axis < 3; ++axis) {
      const int length = ranks_[axis] * side_;
      mixed = mixed * 1021 + (place_[axis] * side_ + cell[axis] - 1 + length) % length;
    }
    return 1 + mixed % 9973;
  }

  int side_;
  std::array<int, 3> ranks_{};
  std::array<int, 3> place_{};
  std::array<std::array<int, 2>, 3> neighbours_{};
  MPI_Comm grid_{};
  std::deque<Type> faces_;
  Array<double> cells_;
  Array<double> next_;
};

/// The transpose between the two passes of a 2-D FFT. Each rank has some rows, and one Alltoall does it all.
class Transpose final : public Trial {
  using Complex = std::complex<double>;

 public:
  Transpose(const Job& job, std::size_t side)
      : rank_(job.rank),
        rows_((side + job.ranks - 1) / job.ranks),
        side_(rows_ * job.ranks),
        square_(vector_of(rows_, rows_, side_, MPI_C_DOUBLE_COMPLEX), rows_ * sizeof(Complex)),
        column_(vector_of(rows_, 1, side_, MPI_C_DOUBLE_COMPLEX), sizeof(Complex)),
        before_(rows_ * side_),
        after_(before_.size()) {}

  double run(int iterations) override {
    return seconds_for_each(iterations, [&] {
      MPI_Alltoall(before_.data(), 1, square_, after_.data(), static_cast<int>(rows_), column_, MPI_COMM_WORLD);
    });
  }

  void fill(int seed) override {
    for (std::size_t at = 0; at < before_.size(); ++at)
      before_[at] = entry(seed, rank_ * rows_ + at / side_, at % side_);
  }
  bool is_right(int seed) override {
    for (std::size_t at = 0; at < after_.size(); ++at) {
      if (after_[at] != entry(seed, at % side_, rank_ * rows_ + at / side_)) return false;
    }
    return true;
  }
  std::size_t bytes() const override { return before_.size() * sizeof(Complex); }

 private:
  static Complex entry(int seed, std::size_t row, std::size_t column) {
    return {static_cast<double>(row + seed), static_cast<double>(column)};
  }

  std::size_t rank_;
  std::size_t rows_;
  std::size_t side_;
  Type square_;
  Type column_;
  Array<Complex> before_;
  Array<Complex> after_;
};

constexpr std::array<Benchmark, 2> benchmarks{{
    {"halo", "a step of a 3-D stencil, with its exchange of faces", "cells/side", 32, 64, false, make<Halo>},
    {"transpose", "the transpose of a distributed FFT of complex doubles", "rows", 256, 1024, false, make<Transpose>},
}};

}  // namespace

std::span<const Benchmark> application_benchmarks() { return benchmarks; }

}  // namespace verbatim::bench
