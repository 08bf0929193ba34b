// Streams data to its neighbour until something fails, for the tests that cut a link or kill a rank. Given a file, it
// makes no contact until that exists.
#include <unistd.h>

#include <cstdio>

#include "tests/transport/job.hpp"

int main(int argc, char** argv) {
  using namespace verbatim;
  try {
    const auto settings = system::Settings::from_environment();
    const auto launcher = system::Launcher::connect(settings);
    tests::Job job(settings, *launcher);
    const tests::Bytes source = tests::pattern(1U << 18U, 1);
    const auto target = job.transport().acquire_staging(job.left(), source.size()).value();
    const tests::Target exposed{tests::range_of({target.data, source.size()}), target.key};
    const auto stream = [&] { job.use_target(tests::Direction::write, {tests::range_of(source)}, exposed); };
    if (argc == 1) stream();
    std::printf("rank %d streams as process %d\n", job.rank(), ::getpid());
    while (argc > 1 && ::access(argv[1], F_OK) != 0) ::usleep(50'000);
    while (true) stream();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
