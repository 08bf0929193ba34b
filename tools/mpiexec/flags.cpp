#include "tools/mpiexec/flags.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "lib/system/text.hpp"

namespace verbatim::tools {
namespace {

using system::Level;
using system::lower_case;
using system::split;

[[noreturn]] void refuse(const Use& use, std::string_view wanted, std::string_view given) {
  throw std::runtime_error(use.flag + ' ' + std::string(wanted) + ", not " + system::quoted_text(given));
}

int positive(const Use& use, std::string_view text) {
  const int number = system::parse_int(text).value_or(0);
  if (number <= 0) refuse(use, "needs a number above 0", text);
  return number;
}

std::optional<Level> level_named(std::string_view name) {
  static const std::map<std::string_view, Level> levels{
      {"hwthread", Level::hwthread}, {"core", Level::core}, {"l1cache", Level::core},    {"l2cache", Level::core},
      {"l3cache", Level::l3cache},   {"numa", Level::numa}, {"package", Level::package}, {"socket", Level::package}};
  const auto found = levels.find(name);
  return found == levels.end() ? std::nullopt : std::optional(found->second);
}

Placement& binding_of(Use& use) {
  use.options.placement.has_binding = true;
  return use.options.placement;
}

/// Hydra's "core:4" is so many for each rank. Open MPI's "core:overload-allowed" is always so here.
void bind_to(Use& use) {
  Placement& placement = binding_of(use);
  const std::string text = lower_case(use.values.back());
  const std::string kind = text.substr(0, text.find(':'));
  placement.is_unbound = kind == "none";
  placement.bind_to = level_named(kind);
  if (!placement.bind_to && !placement.is_unbound)
    refuse(use, "takes hwthread, core, l3cache, numa, package or none", use.values.back());
  if (kind == text) return;
  const std::string modifier = text.substr(kind.size() + 1);
  if (modifier == "overload-allowed" || modifier == "if-supported") return;
  if (placement.bind_to > Level::core) refuse(use, "takes a number only after core or hwthread", use.values.back());
  placement.cpus_per_rank = positive(use, modifier);
}

void map_by(Use& use) {
  constexpr auto forms =
      "takes [ppr:N:]KIND[:PE=N], where KIND is slot, node, hwthread, core, l3cache, numa or package";
  Placement& placement = use.options.placement;
  std::string text = lower_case(use.values.back());
  std::ranges::replace(text, ',', ':');
  const std::vector<std::string_view> parts = split(text, ':');
  const bool has_count = !parts.empty() && parts[0] == "ppr";
  if (parts.size() < (has_count ? 3U : 1U)) refuse(use, forms, use.values.back());
  if (has_count) placement.ranks_each = positive(use, parts[1]);
  for (const std::string_view part : std::span(parts).subspan(has_count ? 2 : 0)) {
    if (const std::optional<Level> level = level_named(part)) {
      binding_of(use).counts_hwthreads |= level == Level::hwthread;
      if (has_count || level > Level::core) placement.spread = level;
    } else if (part.starts_with("pe=")) {
      binding_of(use).cpus_per_rank = positive(use, part.substr(3));
    } else if (part == "node") {
      placement.deals_to_hosts |= !has_count;
    } else if (part == "hwtcpus") {
      binding_of(use).counts_hwthreads = true;
    } else if (part != "slot" && part != "span" && part != "oversubscribe" && part != "nooversubscribe") {
      refuse(use, forms, use.values.back());
    }
  }
}

void rank_by(Use& use) {
  const std::string text = lower_case(use.values.back());
  const std::string kind = text.substr(0, text.find(':'));
  const std::optional<Level> level = level_named(kind);
  if (!level && kind != "slot" && kind != "fill" && kind != "node" && kind != "span")
    refuse(use, "takes slot, fill, node, span, core, l3cache, numa or package", use.values.back());
  Placement& placement = use.options.placement;
  placement.deals_to_hosts = kind == "node";
  placement.deals_to_parts = kind == "span" || (level > Level::core && !text.ends_with(":fill"));
}

void set_cpus(Use& use) {
  constexpr int most = 1 << 14;
  for (const std::string_view range : split(use.values[0], ',')) {
    const std::size_t dash = range.find('-');
    const int first = system::parse_int(system::trim(range.substr(0, dash))).value_or(-1);
    const int last = system::parse_int(system::trim(range.substr(dash + 1))).value_or(-1);
    if (first < 0 || last < first || last >= most) refuse(use, "needs processors such as 0-3,8", use.values[0]);
    for (int cpu = first; cpu <= last; ++cpu) binding_of(use).cpu_set.insert(cpu);
  }
  if (use.options.placement.cpu_set.empty()) refuse(use, "needs processors such as 0-3,8", use.values[0]);
}

/// Ranks inherit the whole environment, so a name without a value needs nothing done.
void export_variable(Use& use) {
  const std::string& entry = use.values[0];
  const std::size_t equals = entry.find('=');
  if (equals == std::string::npos) return;
  // Where programs differ, each keeps its own value.
  const std::string name = entry.substr(0, equals);
  use.program.environment[name] = use.options.environment[name] = entry.substr(equals + 1);
}

/// Returns whether there is a setting for it.
bool translate_parameter(Use& use) {
  const std::string name = lower_case(use.values[0]);
  const std::string& value = use.values[1];
  Environment& settings = use.options.environment;
  // A list of several, one of exceptions, or a subnet has no like here.
  const bool is_one_name = value.find_first_of(",^/") == std::string::npos;
  if (name == "btl") {
    std::vector<std::string_view> kinds = split(value, ',');
    std::erase(kinds, "self");
    const std::map<std::string_view, const char*> transports{
        {"tcp", "tcp"}, {"vader", "shm"}, {"sm", "shm"}, {"openib", "verbs"}};
    if (kinds.size() != 1 || !transports.contains(kinds[0])) return false;
    settings["VERBATIM_TRANSPORT"] = transports.at(kinds[0]);
  } else if (name == "btl_tcp_if_include" && is_one_name) {
    settings["VERBATIM_TCP_INTERFACE"] = value;
  } else if (name == "btl_openib_if_include" && is_one_name) {
    const std::size_t colon = value.find(':');
    settings["VERBATIM_VERBS_DEVICE"] = value.substr(0, colon);
    if (colon != std::string::npos) settings["VERBATIM_VERBS_PORT"] = value.substr(colon + 1);
  } else if (name == "hwloc_base_binding_policy") {
    bind_to(use);
  } else if (name == "rmaps_base_mapping_policy") {
    map_by(use);
  } else {
    return false;
  }
  return true;
}

void set_input(Use& use) {
  const std::optional<int> rank = lower_case(use.values[0]) == "none" ? -1 : system::parse_int(use.values[0]);
  if (!rank || (*rank < 0 && lower_case(use.values[0]) != "none")) refuse(use, "takes a rank or none", use.values[0]);
  use.options.input_rank = *rank;
}

void set_abi(Use& use) {
  std::string name = lower_case(use.values[0]);
  std::erase_if(name, [](char letter) { return letter == '-' || letter == ' '; });
  if (name == "ompi") name = "openmpi";
  if (name != "mpich" && name != "openmpi" && name != "none")
    refuse(use, "takes mpich, openmpi or none", use.values[0]);
  use.options.abi = name;
}

constexpr std::array flags{
    Flag{"-n -np", "N", "start N ranks of this program (default: one for each slot or core)",
         [](Use& use) { use.program.ranks = positive(use, use.values[0]); }},
    Flag{"-wdir -wd", "FOLDER", "start this program there", [](Use& use) { use.program.folder = use.values[0]; }},
    Flag{"-path", "FOLDERS", "look there for programs first",
         [](Use& use) { use.options.path += (use.options.path.empty() ? "" : ":") + use.values[0]; }},
    Flag{"--app -configfile", "FILE", "take a program and its flags from each line", nullptr},
    Flag{"--abi", "KIND", "mpich or openmpi, where a program could load either; none leaves it its own MPI", set_abi},
    Flag{"-env", "NAME VALUE", "set a variable for this program",
         [](Use& use) { use.program.environment[use.values[0]] = use.values[1]; }},
    Flag{"-genv", "NAME VALUE", "set a variable for all programs",
         [](Use& use) { use.options.environment[use.values[0]] = use.values[1]; }},
    Flag{"-x", "NAME[=VALUE]", "likewise; ranks inherit the rest of the environment", export_variable},
    Flag{"--mca --gmca", "NAME VALUE", "use the like of this parameter of Open MPI's, if there is one",
         [](Use& use) {
           if (!translate_parameter(use)) use.options.ignored.push_back(use.values[0]);
         }},
    Flag{"--host -hosts -H", "HOST[:N],...", "where to run; Hydra starts the ranks on other hosts",
         [](Use& use) {
           use.options.placement.host_lists.push_back(use.values[0]);
           use.program.host_lists.push_back(use.values[0]);
         }},
    Flag{"--hostfile --machinefile -f", "FILE", "likewise, with HOST[:N] or HOST slots=N on each line",
         [](Use& use) { use.options.placement.host_files.push_back(use.values[0]); }},
    Flag{"-ppn -N -npernode -perhost", "N", "put N ranks on each host",
         [](Use& use) { use.options.placement.ranks_each = positive(use, use.values[0]); }},
    Flag{"--map-by", "[ppr:N:]KIND[:PE=N]", "spread the ranks over each node, package, numa or l3cache", map_by},
    Flag{"--rank-by", "KIND", "number them by slot, or in turn over each node, package, numa or l3cache", rank_by},
    Flag{"--bind-to", "KIND", "hwthread, core, l3cache, numa, package or none (default: an even share of the cores)",
         bind_to},
    Flag{"--cpus-per-rank --cpus-per-proc", "N", "bind each rank to N cores",
         [](Use& use) { binding_of(use).cpus_per_rank = positive(use, use.values[0]); }},
    Flag{"--cpu-set --cpu-list", "LIST", "use only these processors, such as 0-3,8", set_cpus},
    Flag{"--use-hwthread-cpus", "", "count each hardware thread as a core",
         [](Use& use) { binding_of(use).counts_hwthreads = true; }},
    Flag{"--report-bindings", "", "print each rank's processors", [](Use& use) { use.options.report_bindings = true; }},
    Flag{"--timeout", "SECONDS", "end the job after this long, with status 124",
         [](Use& use) { use.options.timeout_seconds = positive(use, use.values[0]); }},
    Flag{"--stdin", "RANK", "give the input to this rank, or to none (default: 0)", set_input},
    Flag{"--label -l --tag-output -prepend-rank", "", "begin each line of output with its rank",
         [](Use& use) { use.options.label = true; }},
    Flag{"--output-filename", "FOLDER", "also keep each rank's output, in FOLDER/1/rank.N",
         [](Use& use) { use.options.output_folder = use.values[0]; }},
    Flag{"--quiet -q", "", "print nothing but the ranks' output", [](Use& use) { use.options.quiet = true; }},
    Flag{"--memory-alloc-kinds", "KIND,...", "ask for these kinds of memory, such as cuda",
         [](Use& use) { use.options.environment["VERBATIM_MEMORY_ALLOC_KINDS"] = use.values[0]; }},
    Flag{"--oversubscribe --allow-run-as-root -genvall -envall", "", "accepted; each is always so", [](Use&) {}},
    Flag{"--help -h", "", "print this text", [](Use& use) { use.options.help = true; }},
    Flag{"--version -V", "", "print the version", [](Use& use) { use.options.version = true; }},
};

std::string_view without_dashes(std::string_view word) { return word.substr(word.starts_with("--") ? 2 : 1); }

}  // namespace

const Flag& find_flag(std::string_view word) {
  std::pair<std::size_t, std::string_view> nearest{SIZE_MAX, ""};
  for (const Flag& flag : flags) {
    for (const std::string_view spelling : split(flag.spellings, ' ')) {
      if (without_dashes(spelling) == without_dashes(word)) return flag;
      const std::size_t distance =
          system::edit_distance(lower_case(without_dashes(word).substr(0, 64)), without_dashes(spelling));
      if (distance < nearest.first) nearest = {distance, spelling};
    }
  }
  throw std::runtime_error("unknown flag " + std::string(word) + "; the nearest is " + std::string(nearest.second) +
                           ", and --help lists them all");
}

std::string usage() {
  std::string text =
      "Usage: mpiexec [FLAGS] PROGRAM [ARGUMENTS] [: [FLAGS] PROGRAM [ARGUMENTS]]...\n"
      "Starts an MPI job. The exit status is that of the first rank to fail.\n\n";
  for (const Flag& flag : flags) {
    std::string line = "  " + std::string(flag.spellings) + ' ' + std::string(flag.values);
    line.resize(std::max<std::size_t>(line.size() + 1, 42), ' ');
    text.append(line).append(flag.help).append("\n");
  }
  return text;
}

}  // namespace verbatim::tools
