#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "suite.hpp"

namespace verbatim::bench {
namespace {

std::vector<MPI_Datatype> types;
bool all_agree = true;

/// Every run uses the same pages, so that their placement in the caches favours nobody.
std::byte* arena(std::size_t which, std::size_t size) {
  constexpr std::size_t page = 4096;
  static std::vector<std::byte> arenas[2];
  if (arenas[which].size() < size + page) arenas[which].resize(size + page);
  std::byte* start = arenas[which].data();
  return start + -reinterpret_cast<std::uintptr_t>(start) % page;
}

void measure(benchmark::State& state, const Layout& layout, bool by_hand) {
  int size = 0;
  MPI_Type_size(layout.type, &size);
  size *= layout.count;
  std::byte* memory = arena(0, layout.memory_size);
  std::byte* packed = arena(1, size);
  const auto pack = [&] {
    int position = 0;
    MPI_Pack(memory, layout.count, layout.type, packed, size, &position, MPI_COMM_SELF);
  };
  const auto unpack = [&] {
    int position = 0;
    MPI_Unpack(packed, size, &position, memory, layout.count, layout.type, MPI_COMM_SELF);
  };

  for (std::size_t i = 0; i < layout.memory_size; ++i) memory[i] = static_cast<std::byte>(i % 61);
  std::vector<std::byte> expected(size);
  layout.pack_by_hand(memory, expected.data());
  pack();
  if (!std::equal(expected.begin(), expected.end(), packed)) {
    all_agree = false;
    return state.SkipWithError("MPI_Pack and the hand loop disagree");
  }

  for ([[maybe_unused]] const auto iteration : state) {
    if (by_hand) {
      layout.pack_by_hand(memory, packed);
      layout.unpack_by_hand(memory, packed);
    } else {
      pack();
      unpack();
    }
  }
  state.SetBytesProcessed(state.iterations() * 2 * size);
}

}  // namespace

void add(const std::string& name, Layout layout) {
  MPI_Type_commit(&layout.type);
  types.push_back(layout.type);
  benchmark::RegisterBenchmark((name + "/mpi").c_str(), measure, layout, false);
  benchmark::RegisterBenchmark((name + "/hand").c_str(), measure, std::move(layout), true);
}

}  // namespace verbatim::bench

int main(int argc, char** argv) {
  using namespace verbatim::bench;
  MPI_Init(&argc, &argv);
  benchmark::Initialize(&argc, argv);
  const bool understood = !benchmark::ReportUnrecognizedArguments(argc, argv);
  add_grid_faces();
  add_structs();
  add_index_lists();
  add_matrices();
  add_small_blocks();
  add_commits();
  if (understood) benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  for (MPI_Datatype& type : types) MPI_Type_free(&type);
  MPI_Finalize();
  return understood && all_agree ? 0 : 1;
}
