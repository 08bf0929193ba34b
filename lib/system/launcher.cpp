#include "lib/system/launcher.hpp"

#include <fcntl.h>
#include <sys/utsname.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <stdexcept>

#include "lib/system/errors.hpp"
#include "lib/system/pmi_client.hpp"
#include "lib/system/pmix_client.hpp"
#include "lib/system/text.hpp"

namespace verbatim::system {
namespace {

/// A program that was started by itself.
class LoneRank final : public Launcher {
 public:
  std::string_view name() const override { return "none"; }
  pid_t process() const override { return 0; }
  int rank() const override { return 0; }
  int size() const override { return 1; }
  int app_number() override { return 0; }
  int host_of(int /*rank*/) const override { return 0; }

  void publish(std::string_view key, std::string_view value) override { values_[std::string(key)] = value; }
  std::string fetch(int /*rank*/, std::string_view key) override {
    const auto found = values_.find(std::string(key));
    if (found == values_.end()) throw std::runtime_error("rank 0 has not published \"" + std::string(key) + '"');
    return found->second;
  }
  void barrier(const std::function<bool()>& /*meanwhile*/) override {}

  void finalize() override {}
  [[noreturn]] void abort(int exit_status) override {
    std::fflush(nullptr);
    ::_exit(exit_status);
  }

 private:
  std::map<std::string, std::string> values_;
};

int launcher_number(const std::string& variable) {
  const char* text = std::getenv(variable.c_str());
  const int number = parse_int(text != nullptr ? text : "").value_or(-1);
  if (number >= 0) return number;
  throw std::runtime_error("PMI_FD is set, but " + variable +
                           " does not hold a number; start the program with mpiexec, or unset PMI_FD");
}

/// Without this check, each task of a launch would quietly compute the whole problem as a job of its own.
void refuse_to_be_one_of_several() {
  for (const char* variable : {"SLURM_STEP_NUM_TASKS", "OMPI_COMM_WORLD_SIZE"}) {
    const char* tasks = std::getenv(variable);
    if (tasks == nullptr || parse_int(tasks).value_or(1) <= 1) continue;
    throw std::runtime_error(
        std::string("this process was started as one of ") + tasks +
        " tasks, but with no PMI that it can use. Start it with srun --mpi=pmi2 or mpiexec, or for "
        "PMIx build Verbatim with libpmix. If each task is meant to be a job, set VERBATIM_TASK_FARM=1");
  }
}

std::unique_ptr<Launcher> find_launcher(const Settings& settings) {
  if (std::getenv("PMI_FD") == nullptr) {
#ifdef VERBATIM_HAS_PMIX
    if (std::getenv("PMIX_NAMESPACE") != nullptr) return connect_pmix();
#endif
    if (!settings.task_farm) refuse_to_be_one_of_several();
    return std::make_unique<LoneRank>();
  }
  const int socket = launcher_number("PMI_FD");
  const int rank = launcher_number("PMI_RANK");
  const int size = launcher_number("PMI_SIZE");
  if (rank >= size) throw std::runtime_error("the launcher's PMI_RANK is not below its PMI_SIZE");
  if (::fcntl(socket, F_SETFD, FD_CLOEXEC) != 0) throw_errno("PMI_FD does not lead to a launcher");
  // A program that this rank starts is not part of the job.
  ::unsetenv("PMI_FD");
  // Launchers read output through a pipe, in which whole lines would otherwise wait, and be lost if the job is ended.
  std::fflush(stdout);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  return connect_pmi(Descriptor(socket), rank, size);
}

}  // namespace

std::string host_name() {
  utsname names{};
  ::uname(&names);
  return names.nodename;
}

std::unique_ptr<Launcher> Launcher::connect(const Settings& settings) {
  auto launcher = find_launcher(settings);
  if (launcher->rank() == 0) {
    for (const std::string& warning : settings.warnings) warn(warning);
  }
  return launcher;
}

}  // namespace verbatim::system
