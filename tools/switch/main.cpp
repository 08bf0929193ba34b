#include <cstdio>
#include <exception>

#include "lib/system/errors.hpp"
#include "lib/system/files.hpp"
#include "tools/switch/commands.hpp"

int main(int argc, char** argv) {
  using namespace verbatim;
  try {
    const tools::SwitchOptions options = tools::parse_switch_options({argv, static_cast<std::size_t>(argc)});
    if (options.answer.empty() && !options.wants_status) tools::serve(options);
    if (!system::write_all(STDOUT_FILENO, options.answer.empty() ? ask_for_status(options) : options.answer))
      system::throw_errno("cannot write the output");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "verbatim-switch: %s\n", error.what());
    return 2;
  }
}
