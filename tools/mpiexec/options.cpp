#include "tools/mpiexec/options.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <stdexcept>

#include "lib/system/launcher.hpp"
#include "lib/system/text.hpp"

namespace verbatim::tools {
namespace {

using system::split;

/// A flag as it was given, with the words that belong to it.
struct Use {
  Options& options;
  Program& program;
  std::string flag;
  std::vector<std::string> values;
};

int positive(const Use& use, std::string_view text) {
  const int number = system::parse_int(text).value_or(0);
  if (number > 0) return number;
  throw std::runtime_error(use.flag + " needs a number above 0, not \"" + std::string(text) + '"');
}

void set_binding(Use& use) {
  static const std::map<std::string, BindTo> kinds{{"core", BindTo::core},      {"hwthread", BindTo::hwthread},
                                                   {"numa", BindTo::numa},      {"package", BindTo::package},
                                                   {"socket", BindTo::package}, {"none", BindTo::none}};
  const auto kind = kinds.find(system::lower_case(use.values[0]));
  if (kind == kinds.end()) {
    throw std::runtime_error(use.flag + " takes core, hwthread, numa, package or none, not \"" + use.values[0] + '"');
  }
  use.options.bind_to = kind->second;
}

void set_hosts(Use& use) {
  for (const std::string_view entry : split(use.values[0], ',')) {
    const std::size_t colon = entry.find(':');
    const std::string host(entry.substr(0, colon));
    use.options.names_remote_host |= host != "localhost" && host != "127.0.0.1" && host != system::host_name();
    use.options.hosts.append(use.options.hosts.empty() ? "" : ",").append(entry);
    const int slots = colon == std::string_view::npos ? 1 : positive(use, entry.substr(colon + 1));
    use.options.slots = use.options.slots.value_or(0) + slots;
  }
}

/// Ranks inherit the whole environment, so a name without a value needs nothing done.
void export_variable(Use& use) {
  const std::string& entry = use.values[0];
  const std::size_t equals = entry.find('=');
  if (equals != std::string::npos) use.options.environment[entry.substr(0, equals)] = entry.substr(equals + 1);
}

struct Flag {
  std::string_view spellings;  ///< Each is accepted with one dash or two.
  std::string_view values;
  std::string_view help;
  void (*apply)(Use&);
};

constexpr std::array flags{
    Flag{"-n -np", "N", "start N ranks of this program (default: one for each core)",
         [](Use& use) { use.program.ranks = positive(use, use.values[0]); }},
    Flag{"-wdir -wd", "FOLDER", "start this program there", [](Use& use) { use.program.folder = use.values[0]; }},
    Flag{"-env", "NAME VALUE", "set a variable for this program",
         [](Use& use) { use.program.environment[use.values[0]] = use.values[1]; }},
    Flag{"-genv", "NAME VALUE", "set a variable for all programs",
         [](Use& use) { use.options.environment[use.values[0]] = use.values[1]; }},
    Flag{"-x", "NAME[=VALUE]", "likewise; ranks inherit the rest of the environment", export_variable},
    Flag{"--host -hosts -H", "HOST[:N],...", "where to run; Hydra takes over for any but localhost", set_hosts},
    Flag{"--hostfile --machinefile -f", "FILE", "likewise, with a HOST[:N] on each line",
         [](Use& use) { use.options.host_file = use.values[0]; }},
    Flag{"--bind-to", "KIND", "core, hwthread, numa, package or none (default: an even share of the cores)",
         set_binding},
    Flag{"--cpus-per-rank", "N", "bind each rank to N cores",
         [](Use& use) { use.options.cpus_per_rank = positive(use, use.values[0]); }},
    Flag{"--report-bindings", "", "print each rank's processors", [](Use& use) { use.options.report_bindings = true; }},
    Flag{"--timeout", "SECONDS", "end the job after this long, with status 124",
         [](Use& use) { use.options.timeout_seconds = positive(use, use.values[0]); }},
    Flag{"--label -l --tag-output -prepend-rank", "", "begin each line of output with its rank",
         [](Use& use) { use.options.label = true; }},
    Flag{"--memory-alloc-kinds", "KIND,...", "ask for these kinds of memory, such as cuda",
         [](Use& use) { use.options.environment["VERBATIM_MEMORY_ALLOC_KINDS"] = use.values[0]; }},
    Flag{"--oversubscribe --allow-run-as-root", "", "accepted; both are always allowed", [](Use&) {}},
    Flag{"--help -h", "", "print this text", [](Use& use) { use.options.help = true; }},
    Flag{"--version -V", "", "print the version", [](Use& use) { use.options.version = true; }},
};

std::string_view without_dashes(std::string_view word) { return word.substr(word.starts_with("--") ? 2 : 1); }

const Flag& find_flag(std::string_view word) {
  for (const Flag& flag : flags) {
    for (const std::string_view spelling : split(flag.spellings, ' ')) {
      if (without_dashes(spelling) == without_dashes(word)) return flag;
    }
  }
  throw std::runtime_error("unknown flag " + std::string(word) + "; --help lists the flags");
}

std::string take(std::span<char* const>& words) {
  std::string word = words.front();
  words = words.subspan(1);
  return word;
}

/// Moves what follows the first equals sign of `word` to the values.
void split_at_equals(std::string& word, std::vector<std::string>& values) {
  const std::size_t equals = word.find('=');
  if (equals == std::string::npos) return;
  std::string value = word.substr(equals + 1);
  word.resize(equals);
  values.push_back(std::move(value));
}

void parse_flag(std::span<char* const>& words, Options& options, Program& program) {
  Use use{options, program, take(words), {}};
  split_at_equals(use.flag, use.values);
  const Flag& flag = find_flag(use.flag);
  const std::size_t wanted = split(flag.values, ' ').size();
  if (use.values.size() > wanted) throw std::runtime_error(use.flag + " takes no value");
  while (use.values.size() < wanted) {
    if (words.empty()) throw std::runtime_error(use.flag + " must be followed by " + std::string(flag.values));
    use.values.push_back(take(words));
    if (use.values.size() < wanted) split_at_equals(use.values.back(), use.values);
  }
  flag.apply(use);
}

/// Test harnesses set this for any launcher. As with MPICH's, 0 or less means no limit.
std::optional<int> timeout_from_environment() {
  const char* value = std::getenv("MPIEXEC_TIMEOUT");
  const std::string_view text = system::trim(value ? value : "");
  const std::optional<int> seconds = text.empty() ? 0 : system::parse_int(text);
  if (!seconds) throw std::runtime_error("MPIEXEC_TIMEOUT needs a number of seconds, not \"" + std::string(text) + '"');
  return *seconds > 0 ? seconds : std::nullopt;
}

}  // namespace

Options parse_options(std::span<char* const> words) {
  Options options;
  const auto next_is = [&](std::string_view word) { return !words.empty() && words.front() == word; };
  while (true) {
    Program program;
    while (!words.empty() && words.front()[0] == '-' && !next_is("--")) parse_flag(words, options, program);
    if (options.help || options.version) return options;
    if (next_is("--")) take(words);
    while (!words.empty() && !next_is(":")) program.arguments.push_back(take(words));
    if (program.arguments.empty()) throw std::runtime_error("no program to start; try mpiexec -n 2 ./program");
    options.programs.push_back(std::move(program));
    if (words.empty()) break;
    take(words);
  }
  if (!options.timeout_seconds) options.timeout_seconds = timeout_from_environment();
  return options;
}

std::string usage() {
  std::string text =
      "Usage: mpiexec [FLAGS] PROGRAM [ARGUMENTS] [: [FLAGS] PROGRAM [ARGUMENTS]]...\n"
      "Starts an MPI job. The exit status is that of the first rank to fail.\n\n";
  for (const Flag& flag : flags) {
    std::string line = "  " + std::string(flag.spellings) + ' ' + std::string(flag.values);
    line.resize(std::max<std::size_t>(line.size(), 41), ' ');
    text.append(line).append(flag.help).append("\n");
  }
  return text;
}

}  // namespace verbatim::tools
