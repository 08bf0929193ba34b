// What a benchmark is. All of this folder is plain MPI, so that the same source builds for every library.
#pragma once

#include <mpi.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace verbatim::bench {

struct Job {
  int rank = 0;
  int ranks = 1;
  int window = 64;  ///< Messages in flight at once, in the benchmarks of bandwidth.
};

/// One benchmark at one size, with its buffers.
class Trial {
 public:
  Trial() = default;
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  virtual ~Trial() = default;

  /// Runs so many iterations, and returns this rank's seconds for each operation. The slowest rank's count.
  virtual double run(int iterations) = 0;
  /// Fills what is sent with data that depends on `seed`.
  virtual void fill(int seed) = 0;
  /// After one iteration, whether everything that this rank received is right.
  virtual bool is_right(int seed) = 0;
  /// The bytes that one operation moves.
  virtual std::size_t bytes() const = 0;
};

struct Benchmark {
  std::string_view name;
  std::string_view description;
  std::string_view size_means;
  std::size_t smallest;
  std::size_t largest;
  bool needs_two_ranks;
  std::unique_ptr<Trial> (*make)(const Job& job, std::size_t size);
};

template <class SomeTrial, auto... options>
std::unique_ptr<Trial> make(const Job& job, std::size_t size) {
  return std::make_unique<SomeTrial>(job, size, options...);
}

std::span<const Benchmark> pair_benchmarks();
std::span<const Benchmark> overlap_benchmarks();
std::span<const Benchmark> collective_benchmarks();
std::span<const Benchmark> traffic_benchmarks();
std::span<const Benchmark> application_benchmarks();
std::span<const Benchmark> window_benchmarks();
std::span<const Benchmark> file_benchmarks();
#ifdef VERBATIM_HAS_DEVICE_BENCHMARKS
std::span<const Benchmark> device_benchmarks();
#else  // A build for another library has no kernels.
inline std::span<const Benchmark> device_benchmarks() { return {}; }
#endif

double seconds_for_each(int iterations, auto iteration) {
  const double start = MPI_Wtime();
  for (int done = 0; done < iterations; ++done) iteration();
  return (MPI_Wtime() - start) / iterations;
}

inline void compute_for(std::chrono::microseconds time) {
  const auto end = std::chrono::steady_clock::now() + time;
  while (std::chrono::steady_clock::now() < end) {
  }
}

/// Memory that starts on a page, as OSU's does.
template <class T>
struct PageAllocator {
  using value_type = T;
  static constexpr std::align_val_t page{4096};
  T* allocate(std::size_t count) { return static_cast<T*>(::operator new(count * sizeof(T), page)); }
  void deallocate(T* memory, std::size_t /*count*/) { ::operator delete(memory, page); }
  bool operator==(const PageAllocator&) const = default;
};
template <class T>
using Array = std::vector<T, PageAllocator<T>>;

inline unsigned char byte_at(int seed, std::size_t index) {
  return static_cast<unsigned char>(1 + (seed * 89U + index) % 251);
}

/// Owns a committed datatype.
class Type {
 public:
  explicit Type(MPI_Datatype type) : type_(type) { MPI_Type_commit(&type_); }
  /// Takes `type` with another extent.
  Type(MPI_Datatype type, std::size_t extent) {
    MPI_Type_create_resized(type, 0, static_cast<MPI_Aint>(extent), &type_);
    MPI_Type_free(&type);
    MPI_Type_commit(&type_);
  }
  Type(const Type&) = delete;
  Type& operator=(const Type&) = delete;
  ~Type() { MPI_Type_free(&type_); }
  operator MPI_Datatype() const { return type_; }

 private:
  MPI_Datatype type_{};
};

inline MPI_Datatype vector_of(std::size_t count, std::size_t length, std::size_t stride, MPI_Datatype element) {
  MPI_Datatype type{};
  MPI_Type_vector(static_cast<int>(count), static_cast<int>(length), static_cast<int>(stride), element, &type);
  return type;
}

}  // namespace verbatim::bench
