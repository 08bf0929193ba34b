// Buffered sends, against the standard's model of the attached buffer.
#include <deque>
#include <optional>

#include "tests/mpi/support.hpp"

namespace verbatim::tests {
namespace {

constexpr int unit = 20000, units_attached = 100;

/// The standard's circular queue. A message stays in it until it and all before it have been received.
class CircularModel {
 public:
  bool try_add(int tag, int units) {
    const int size = units * unit + MPI_BSEND_OVERHEAD;
    const int head = entries_.empty() ? 0 : entries_.front().start;
    const int tail = entries_.empty() ? 0 : entries_.back().end;
    const bool has_wrapped = !entries_.empty() && tail <= head;
    const bool fits_after = size <= (has_wrapped ? head : units_attached * unit) - tail;
    if (!fits_after && (has_wrapped || size > head)) return false;
    entries_.push_back({tag, fits_after ? tail : 0, (fits_after ? tail : 0) + size});
    return true;
  }
  void receive(int tag) {
    for (Entry& entry : entries_) entry.is_received |= entry.tag == tag;
    while (!entries_.empty() && entries_.front().is_received) entries_.pop_front();
  }

 private:
  struct Entry {
    int tag, start, end;
    bool is_received = false;
  };
  std::deque<Entry> entries_;
};

/// Rank 0 sends so many units for each positive step that the model allows. For any other, rank 1 receives the
/// pending message at that distance from the oldest. Returns how many were sent.
int run_buffered_program(const std::vector<int>& steps) {
  std::vector<char> attached(std::size_t{units_attached} * unit);
  MPI_Buffer_attach(attached.data(), units_attached * unit);
  CircularModel model;
  std::vector<int> pending;
  const auto message = [&](int tag) { return std::vector<int>(steps[tag] * unit / sizeof(int), tag); };
  const auto receive = [&](std::size_t distance) {
    const int tag = pending[distance];
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank_in() == 1) {
      std::vector<int> incoming(message(tag).size(), -1);
      MPI_Recv(incoming.data(), steps[tag] * unit, MPI_BYTE, 0, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      REQUIRE((incoming == message(tag)));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    model.receive(tag);
    std::erase(pending, tag);
  };
  int sent = 0;
  for (int tag = 0; tag < std::ssize(steps); ++tag) {
    if (steps[tag] <= 0 && !pending.empty()) receive(-steps[tag] % pending.size());
    if (steps[tag] <= 0 || !model.try_add(tag, steps[tag])) continue;
    if (rank_in() == 0) MPI_Bsend(message(tag).data(), steps[tag] * unit, MPI_BYTE, 1, tag, MPI_COMM_WORLD);
    pending.push_back(tag);
    ++sent;
  }
  while (!pending.empty()) receive(0);
  void* address = nullptr;
  int size = 0;
  MPI_Buffer_detach(&address, &size);
  return sent;
}

}  // namespace

TEST_CASE("a buffered send that fits only if the others went round the buffer", "[buffered]") {
  REQUIRE(run_buffered_program({60, 20, 0, 25, 15, 0, 58}) == 5);
}

TEST_CASE("random buffered sends succeed wherever the standard's model has room", "[buffered]") {
  for (int seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    std::mt19937 generator(seed);
    const auto below = [&](int limit) { return static_cast<int>(generator() % limit); };
    std::vector<int> steps(60);
    for (int& step : steps) step = below(3) == 0 ? -(below(4) == 0 ? below(3) : 0) : 1 + below(below(2) == 0 ? 6 : 60);
    REQUIRE(run_buffered_program(steps) > 5);
  }
}

}  // namespace verbatim::tests
