// Streams data to its neighbour until something fails, for the tests that cut a link or kill a rank.
#include <unistd.h>

#include <cstdio>

#include "tests/transport/job.hpp"

int main() {
  using namespace verbatim;
  try {
    const auto settings = system::Settings::from_environment();
    const auto launcher = system::Launcher::connect(settings);
    tests::Job job(settings, *launcher);
    const tests::Bytes source = tests::pattern(1U << 18U, 1);
    const auto target = job.transport().acquire_staging(job.left(), source.size()).value();
    const tests::Window window{tests::range_of({target.data, source.size()}), target.key};
    for (bool is_first = true;; is_first = false) {
      job.use_window(tests::Direction::write, {tests::range_of(source)}, window);
      if (is_first) std::printf("rank %d streams as process %d\n", job.rank(), ::getpid());
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
