#include "lib/system/launcher_signs.hpp"

#include <array>
#include <cstdlib>
#include <span>
#include <stdexcept>
#include <string>

#include "lib/system/text.hpp"

namespace verbatim::system {
namespace {

/// The size of the job, from Slurm, Open MPI, Hydra and its kin, MVAPICH and jsrun.
constexpr std::array size_signs{"SLURM_STEP_NUM_TASKS", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE",
                                "JSM_NAMESPACE_SIZE"};
/// The task's rank, from launchers that need not give a size: those of PMI and PMIx, and Cray's PALS and ALPS.
constexpr std::array rank_signs{"PMI_RANK", "PMI_ID", "PMIX_RANK", "PALS_RANKID", "ALPS_APP_PE"};
constexpr const char* claim_variable = "MPIEXEC_JOINED";

std::optional<int> number_in_sign(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr ? parse_int(text) : std::nullopt;
}

/// Such as "PMI_SIZE=4,PMI_RANK=1".
std::string present_signs() {
  std::string list;
  for (const std::span<const char* const> signs : {std::span<const char* const>(size_signs), {rank_signs}}) {
    for (const char* sign : signs) {
      if (const char* value = std::getenv(sign)) list.append(list.empty() ? "" : ",").append(sign).append("=") += value;
    }
  }
  return list;
}

[[noreturn]] void refuse_launch(const std::string& how) {
  throw std::runtime_error("this process was started " + how + " (" + present_signs() +
                           "), but with no PMI that it can use. Start it with srun --mpi=pmi2 or mpiexec, or for PMIx "
                           "build Verbatim with libpmix. If each task is meant to be a job, set VERBATIM_TASK_FARM=1");
}

}  // namespace

void refuse_unknown_launcher() {
  if (const char* claimed = std::getenv(claim_variable); claimed != nullptr && claimed == present_signs()) return;
  bool is_only_task = false;
  for (const char* sign : size_signs) {
    const std::optional<int> size = number_in_sign(sign);
    if (size > 1) refuse_launch("as one of " + std::to_string(*size) + " tasks");
    is_only_task |= size == 1;
  }
  for (const char* sign : rank_signs) {
    const std::optional<int> rank = number_in_sign(sign);
    if (rank > 0 || (rank == 0 && !is_only_task)) refuse_launch("by a launcher");
  }
}

void claim_launcher_signs() { ::setenv(claim_variable, present_signs().c_str(), 1); }

}  // namespace verbatim::system
