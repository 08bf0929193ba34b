// What the tests of device buffers share.
#pragma once

#include <numeric>
#include <optional>

#include "bench/device/gpu.hpp"
#include "tests/mpi/datatype_support.hpp"
#include "tests/rma/test_window.hpp"

namespace verbatim::tests {

inline std::vector<int> numbers_from(int first, std::size_t count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

inline gpu::Kernel test_kernel(const char* name) { return {"cuda/test_kernels.fatbin", name}; }

// Only for the cases that are tagged [stand-in].

inline long calls_of(const char* name) {
  return reinterpret_cast<long (*)(const char*)>(cuda::find_in_driver("stand_in_count"))(name);
}

/// While it lives, a function of the driver's fails.
class Failing {
 public:
  explicit Failing(const char* name, long after = 0) : name_(name) { set(after); }
  Failing(const Failing&) = delete;
  Failing& operator=(const Failing&) = delete;
  ~Failing() { set(-1); }

 private:
  void set(long calls) const {
    reinterpret_cast<void (*)(const char*, long)>(cuda::find_in_driver("stand_in_fail"))(name_, calls);
  }
  const char* name_;
};

/// A duplicate of the world whose errors return.
class Forgiving {
 public:
  Forgiving() {
    MPI_Comm_dup(MPI_COMM_WORLD, &comm_);
    MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
  }
  Forgiving(const Forgiving&) = delete;
  Forgiving& operator=(const Forgiving&) = delete;
  ~Forgiving() { MPI_Comm_free(&comm_); }
  operator MPI_Comm() const { return comm_; }

 private:
  MPI_Comm comm_ = MPI_COMM_NULL;
};

}  // namespace verbatim::tests
