#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <exception>

#include "tools/mpiexec/hand_over.hpp"
#include "tools/mpiexec/job.hpp"

int main(int argc, char** argv) {
  using namespace verbatim::tools;
  // If a standard stream is closed, a pipe of ours must not take its number.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
  try {
    const Options options = parse_options({argv + 1, argv + argc});
    if (!options.help && !options.version) {
      hand_over_if_remote(options);
      return run_job(options);
    }
    std::fputs(options.help ? usage().c_str() : "mpiexec (Verbatim) " VERBATIM_VERSION "\n", stdout);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "mpiexec: %s\n", error.what());
    return 2;
  }
}
