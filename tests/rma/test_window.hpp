// A window of any flavour over all ranks.
#pragma once

#include <algorithm>
#include <array>
#include <exception>
#include <span>
#include <vector>

#include "tests/mpi/support.hpp"

namespace verbatim::tests {

inline constexpr std::array flavors{MPI_WIN_FLAVOR_ALLOCATE, MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_DYNAMIC};

/// In the lab, each request of the adapter's is emulated.
inline int unless_brief(int usual, int brief) { return setting("BRIEF") == "1" ? brief : usual; }

inline int next_rank() { return (rank_in() + 1) % size_of(); }
inline int previous_rank() { return (rank_in() + size_of() - 1) % size_of(); }

template <class T>
class TestWindow {
 public:
  TestWindow(int flavor, std::size_t count, T fill = {}) : starts_(size_of()) {
    const auto bytes = static_cast<MPI_Aint>(count * sizeof(T));
    own_.resize(flavor == MPI_WIN_FLAVOR_ALLOCATE ? 0 : count);
    T* base = own_.data();
    if (flavor == MPI_WIN_FLAVOR_ALLOCATE) MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win_);
    if (flavor == MPI_WIN_FLAVOR_CREATE) MPI_Win_create(base, bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win_);
    MPI_Aint start = 0;
    if (flavor == MPI_WIN_FLAVOR_DYNAMIC) {
      MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win_);
      MPI_Win_attach(win_, base, bytes);
      MPI_Get_address(base, &start);
    }
    memory = {base, count};
    std::ranges::fill(memory, fill);
    MPI_Allgather(&start, 1, MPI_AINT, starts_.data(), 1, MPI_AINT, MPI_COMM_WORLD);
  }
  TestWindow(const TestWindow&) = delete;
  TestWindow& operator=(const TestWindow&) = delete;
  ~TestWindow() {
    if (std::uncaught_exceptions() == 0) MPI_Win_free(&win_);
  }

  operator MPI_Win() const { return win_; }
  /// The displacement of a rank's element.
  MPI_Aint at(int rank, MPI_Aint index = 0) const { return starts_[rank] + index * static_cast<MPI_Aint>(sizeof(T)); }
  /// This rank's elements, once all ranks have come here from outside any epoch.
  std::vector<T> settled() const {
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, rank_in(), 0, win_);
    std::vector<T> copy(memory.begin(), memory.end());
    MPI_Win_unlock(rank_in(), win_);
    MPI_Barrier(MPI_COMM_WORLD);
    return copy;
  }

  std::span<T> memory;

 private:
  MPI_Win win_ = MPI_WIN_NULL;
  std::vector<T> own_;
  std::vector<MPI_Aint> starts_;
};

}  // namespace verbatim::tests
