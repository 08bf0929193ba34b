#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <csignal>

#include "lib/system/descriptor.hpp"
#include "lib/system/topology.hpp"
#include "tools/mpiexec/options.hpp"

namespace verbatim::tools {

/// What the launcher changes for itself, and gives back to the ranks as it was.
struct Inheritance {
  Environment environment;
  sigset_t signal_mask{};
  rlimit open_files{};
};

struct RankPlan {
  int rank = 0;
  int app_number = 0;
  const Program& program;
  /// Folders to look in for the program before those of `PATH`.
  std::string_view path;
  /// Its whole environment.
  Environment variables;
  /// Empty for a rank that is not bound.
  system::CpuSet cpus;
  bool takes_input = false;
};

/// A pair of sockets, by which the kernel kills a rank's process group when the launcher's end closes. That works even
/// if the launcher itself is killed.
class Lifeline {
 public:
  Lifeline(system::Descriptor launcher_end, system::Descriptor rank_end)
      : rank_end_(std::move(rank_end)), launcher_end_(std::move(launcher_end)) {}

  /// Lets the group outlive the launcher.
  void release() const;

 private:
  /// Shared with the rank. It closes last, so that the group is killed even if none of its members has kept this open.
  system::Descriptor rank_end_;
  system::Descriptor launcher_end_;
};

/// How many descriptors the launcher holds for each rank.
inline constexpr int files_per_rank = 5;

/// A started rank, which leads a process group of its own, and the launcher's ends of its connections.
struct Process {
  pid_t id = 0;
  system::Descriptor pmi;
  system::Descriptor output;
  system::Descriptor errors;
  Lifeline lifeline;
};

/// For `exec`.
std::vector<char*> pointers_to(Words& words);

/// Does not wait for the program to load. A rank that cannot start sends "cmd=start_failed step=… errno=…" over PMI.
Process start_process(const RankPlan& plan, const Inheritance& inheritance);

}  // namespace verbatim::tools
