#include <cstdio>
#include <exception>
#include <optional>
#include <span>
#include <stdexcept>

#include "include/mpi.h"
#include "lib/system/errors.hpp"
#include "lib/system/launcher.hpp"
#include "lib/system/text.hpp"
#include "lib/transport/shm/tuning.hpp"
#include "tools/info/checks.hpp"
#include "tools/info/host.hpp"
#include "tools/info/imports.hpp"
#include "tools/info/selection_tables.hpp"

namespace verbatim::tools {
namespace {

constexpr const char* usage = R"(Usage: verbatim-info [--json] [PROGRAM]

Shows what Verbatim would do on this host: its transports and RDMA ports, the processors, each setting, the protocol
and scheme of each kind of message, and the algorithm of each collective. It checks the usual causes of trouble, and
gives their remedies.

Given a program or a shared library, it says instead which ABI that has and whether it will run. It lists what it and
its libraries import that Verbatim lacks or does not support, and exits with 1 if there is any.

  --json      print JSON, with each setting's good values and meaning too
  --help      show this
  --version   show the version
)";

Table version_table() {
  const std::string standard = std::to_string(MPI_VERSION) + '.' + std::to_string(MPI_SUBVERSION);
  return {"library", "Verbatim", {"version", "MPI", "host"}, {{VERBATIM_VERSION, standard, system::host_name()}}};
}

Table tuning_table(const system::Settings& settings) {
  return {"tuning",
          "The special cases of shared memory",
          {"VERBATIM_SHM_TUNING"},
          {{transport::shm::choose_tuning(settings).text()}}};
}

Table setting_table(const system::Settings& settings) {
  Table table{"settings", "Settings", {"name", "value", "default", "values", "meaning", "shared"}, {}, 3};
  const system::Settings defaults = system::Settings::from_entries({});
  for (const system::SettingDeclaration& setting : system::setting_declarations()) {
    table.rows.push_back({std::string(setting.name), setting.show(settings), setting.show(defaults),
                          setting.good_values(), std::string(setting.help), setting.must_agree ? "yes" : "no"});
  }
  return table;
}

std::vector<Table> describe_host() {
  const system::Settings settings = system::Settings::from_environment();
  const std::vector<Trial> trials = try_transports(settings);
  return {version_table(),
          transport_table(trials, settings),
          port_table(settings),
          topology_table(),
          tuning_table(settings),
          setting_table(settings),
          protocol_table(trials, settings),
          scheme_table(trials, settings),
          algorithm_table(settings),
          check_table(settings)};
}

void print(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) system::throw_errno("cannot write the output");
}

int run(std::span<char*> arguments) {
  bool wants_json = false;
  std::optional<std::string> program;
  for (const std::string_view argument : arguments) {
    const std::string flag = system::lower_case(argument);
    if (flag == "--help" || flag == "-h" || flag == "--version") {
      print(flag == "--version" ? "verbatim-info (Verbatim) " VERBATIM_VERSION "\n" : usage);
      return 0;
    }
    if (flag == "--json") {
      wants_json = true;
    } else if (flag.starts_with('-')) {
      throw std::runtime_error("there is no flag " + system::quoted_text(argument) + "; --help lists them");
    } else if (program) {
      throw std::runtime_error("give one program, without its arguments");
    } else {
      program = argument;
    }
  }
  const auto [tables, is_clear] = program ? report_on_program(*program) : ProgramReport{describe_host(), true};
  print(wants_json ? as_json(tables) : as_text(tables));
  return is_clear ? 0 : 1;
}

}  // namespace
}  // namespace verbatim::tools

int main(int argc, char** argv) {
  try {
    return verbatim::tools::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "verbatim-info: %s\n", error.what());
    return 2;
  }
}
