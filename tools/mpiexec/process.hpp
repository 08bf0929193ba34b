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
  const Program& program;
  /// Added to the inherited environment.
  Environment variables;
  /// Empty for a rank that is not bound.
  system::CpuSet cpus;
};

/// A started rank, which leads a process group of its own, and the launcher's ends of its connections.
struct Process {
  pid_t id = 0;
  system::Descriptor pmi;
  system::Descriptor output;
  system::Descriptor errors;
  /// When this closes, the kernel kills the rank's group. That works even if the launcher itself is killed.
  system::Descriptor lifeline;
};

/// Does not wait for the program to load. A rank that cannot start sends "cmd=start_failed step=… errno=…" over PMI.
Process start_process(const RankPlan& plan, const Inheritance& inheritance);

}  // namespace verbatim::tools
