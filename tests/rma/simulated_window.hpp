// A window over the simulated fabric, whose ranks each follow a script of steps.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <random>
#include <vector>

#include "protocols/rma/passive.hpp"
#include "tests/protocols/simulated_fabric.hpp"

namespace verbatim::tests {

using Word = std::uint64_t;

/// The seed chooses what the fabric can do, which ranks share memory, the kind of window, and the order of everything.
class SimulatedWindow {
 public:
  SimulatedWindow(std::uint64_t seed, std::size_t words);

  std::size_t below(std::size_t limit) { return generator_() % limit; }
  static const rma::Operator& operator_for(rma::Operator::Action action);

  // Each of these adds to a rank's script.
  /// The step is tried until it returns true.
  void until(int rank, std::function<bool(rma::Window&)> step);
  void then(int rank, const std::function<void(rma::Window&)>& action);
  void start(int rank, int target, std::size_t word, const rma::Operation& operation);
  void flush(int rank, int target, rma::Flush::Depth depth = rma::Flush::Depth::target);
  void lock(int rank, int target, bool is_exclusive);
  void unlock(int rank, int target);
  /// And these to all.
  void barrier();
  void fence();
  /// Moves the border between the two segments of a dynamic window, which gives them new keys.
  void attach_anew();

  /// Runs the scripts to their end.
  void run();

 private:
  template <class Polled, class... Arguments>
  void poll(int rank, Arguments... arguments);
  Conditions choose_conditions(std::uint64_t seed);

  std::mt19937_64 generator_;

 public:
  const int ranks;
  std::vector<std::vector<Word>> memory;

 private:
  const bool is_dynamic_;
  SimulatedFabric fabric_;
  std::vector<PeerId> peers_;
  std::vector<rma::Control> controls_;
  std::deque<rma::Windows> clients_;
  std::vector<rma::Window*> windows_;
  std::vector<std::deque<std::function<bool(rma::Window&)>>> scripts_;
  std::size_t border_ = 0;
};

}  // namespace verbatim::tests
