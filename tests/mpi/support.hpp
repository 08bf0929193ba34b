// What the MPI tests share.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <map>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/catch.hpp"

namespace verbatim::tests {

int rank_in(MPI_Comm comm = MPI_COMM_WORLD);
int size_of(MPI_Comm comm = MPI_COMM_WORLD);
int class_of(int code);
std::string string_of(int code);
/// The variable's value, or "auto".
std::string setting(const char* name);

/// The library's counters, by their names without the transport: "sent_eager_contiguous" or "control_advert".
using Counters = std::map<std::string, long>;
Counters read_counters();
/// Those that begin with `prefix` and have risen, and by how much.
Counters risen_since(const Counters& before, std::string_view prefix);

/// Fills the gaps of a buffer.
inline constexpr int gap = -77;
/// The value of the int at `index` of the message named `seed`. Never `gap`.
inline int pattern(int seed, std::size_t index) {
  return static_cast<int>((seed * 1000003U + index * 7U) & 0x3fffffff);
}

/// Some ints in an array, both as a datatype and as the plain list of their positions.
class Ints {
 public:
  static Ints contiguous(int count);
  static Ints strided(int blocks, int block_length, int stride);
  /// Any of several constructors, with blocks of any size. `count` has small factors.
  static Ints random(int count, std::mt19937& generator);

  Ints(Ints&& other) noexcept;
  ~Ints();

  /// An array with a gap at each end, whose ints hold the first `length` of a message, and otherwise gaps.
  std::vector<int> holding(int seed, std::size_t length = SIZE_MAX) const;
  std::vector<int> empty() const { return holding(0, 0); }
  static int* start_of(std::vector<int>& array) { return array.data() + margin; }

  MPI_Datatype type = MPI_INT;
  int count = 0;
  std::vector<int> positions;

 private:
  static constexpr int margin = 16;
  Ints(MPI_Datatype element, int elements, std::vector<int> all_positions);
};

enum class First { sender, receiver };

/// Sends a message from rank 0 to rank 1, with the given side certain to come first, and checks every int and gap.
/// Returns the counters that rose at the caller meanwhile.
Counters transfer(const Ints& sent, const Ints& received, First first, bool synchronous = false);

}  // namespace verbatim::tests
