// Counts the instructions from MPI_Send to the driver's post function, by stepping with x86's trap flag.
#include <dlfcn.h>
#include <mpi.h>
#include <ucontext.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <span>
#include <string_view>
#include <vector>

namespace {

constexpr int most_allowed = 160;
constexpr greg_t trap_flag = 0x100;
greg_t trail[1000];
volatile std::size_t steps = 0;

void on_signal(int signal, siginfo_t* /*unused*/, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  if (signal == SIGUSR1) steps = 0;
  trail[steps] = registers[REG_RIP];
  steps = steps + 1;
  registers[REG_EFL] = steps < std::size(trail) ? registers[REG_EFL] | trap_flag : registers[REG_EFL] & ~trap_flag;
}

bool is_in(greg_t address, std::string_view library) {
  Dl_info found{};
  return ::dladdr(reinterpret_cast<void*>(address), &found) != 0 &&
         std::string_view(found.dli_fname).find(library) != std::string_view::npos;
}

std::ptrdiff_t count_one_send() {
  const double message = 1;
  ::raise(SIGUSR1);
  MPI_Send(&message, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
  while (steps < std::size(trail)) {
  }
  const auto first = std::ranges::find_if(trail, [](greg_t address) { return is_in(address, "libmpi_abi"); });
  const auto last = std::find_if(first, std::end(trail),
                                 [](greg_t address) { return is_in(address, "-rdmav") || is_in(address, "libmlx"); });
  return last - first;
}

}  // namespace

int main(int argc, char** argv) {
  struct sigaction action{};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO;
  ::sigaction(SIGUSR1, &action, nullptr);
  ::sigaction(SIGTRAP, &action, nullptr);

  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::vector<std::ptrdiff_t> counts;
  double message = 0;
  for (int round = 0; round < 104; ++round) {
    if (rank == 1) MPI_Recv(&message, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1 || round < 40) {
      MPI_Send(&message, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
    } else {
      counts.push_back(count_one_send());
    }
    if (rank == 0) MPI_Recv(&message, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Finalize();
  if (counts.empty()) return 0;

  // One send in 32 is signalled, and takes longer.
  std::ranges::sort(counts);
  const std::ptrdiff_t median = counts[counts.size() / 2];
  std::printf("measured: an 8-byte MPI_Send takes %td instructions to the driver (least %td, most %td, of %zu)\n",
              median, counts.front(), counts.back(), counts.size());
  return median > 0 && median <= most_allowed ? 0 : 1;
}
