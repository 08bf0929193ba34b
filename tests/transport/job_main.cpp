#include <cstdio>

#include "tests/support/run_tests.hpp"
#include "tests/transport/job.hpp"

namespace {
verbatim::tests::Job* running_job = nullptr;
}

verbatim::tests::Job& verbatim::tests::job() { return *running_job; }

int main(int argc, char** argv) {
  using namespace verbatim;
  try {
    const auto settings = system::Settings::from_environment();
    const auto launcher = system::Launcher::connect(settings);
    tests::Job job(settings, *launcher);
    running_job = &job;
    // After a failure the ranks are out of step, so this one leaves and the launcher ends the rest.
    if (tests::run_tests(argc, argv) != 0) return 1;
    job.barrier();
    launcher->finalize();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
