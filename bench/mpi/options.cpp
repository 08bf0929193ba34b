#include "options.hpp"

#include <getopt.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <stdexcept>

#include "floors.hpp"

#ifndef VERBATIM_VERSION
#define VERBATIM_VERSION "(built for another library)"
#endif

namespace verbatim::bench {
namespace {

std::vector<const Benchmark*> all_benchmarks() {
  std::vector<const Benchmark*> all;
  for (const auto family :
       {pair_benchmarks, overlap_benchmarks, collective_benchmarks, traffic_benchmarks, application_benchmarks,
        window_benchmarks, file_benchmarks, device_benchmarks, floor_benchmarks}) {
    for (const Benchmark& benchmark : family()) all.push_back(&benchmark);
  }
  return all;
}

std::string usage() {
  std::string text = R"(Usage: mpiexec -n RANKS verbatim-bench [FLAG]... BENCHMARK...

  -m, --message-size [MIN:]MAX  the sizes to run, such as 8:4M
  -s, --step FACTOR             from one size to the next (2)
  -i, --iterations N            timed iterations at each size (as many as take 30 ms)
  -x, --warmup N                untimed iterations before them
  -W, --window-size N           messages in flight, for bandwidth (64)
  -c, --validation              check every byte that is received
  -f, --format FORMAT           table, csv or json
  -h, --help, -v, --version

Benchmarks, or "all" for each that uses MPI, needs no file or GPU and suits the number of ranks:
)";
  for (const Benchmark* benchmark : all_benchmarks()) {
    text += "  " +
            std::string(benchmark->name).append(30 - benchmark->name.size(), ' ').append(benchmark->description) + "\n";
  }
  return text;
}

std::string normal(std::string_view typed) {
  std::string text;
  for (const unsigned char letter : typed) {
    if (!std::isspace(letter)) text += static_cast<char>(std::tolower(letter));
  }
  return text;
}

int number_in(std::string_view typed, char flag, std::size_t least) {
  const std::string text = normal(typed);
  std::size_t value = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  std::string_view unit = rest;
  const std::size_t power = unit.empty() ? std::string_view::npos : std::string_view("kmg").find(unit[0]);
  const int shift = power == std::string_view::npos ? 0 : 10 * (static_cast<int>(power) + 1);
  if (shift > 0) unit.remove_prefix(unit.substr(1) == "ib" ? 2 : 1);
  constexpr std::size_t most = 1 << 30;
  if (error != std::errc() || !(unit.empty() || unit == "b") || value > most >> shift || value << shift < least) {
    throw std::runtime_error(std::string("-") + flag + " needs a number from " + std::to_string(least) +
                             " to 1G, not \"" + std::string(typed) + '"');
  }
  return static_cast<int>(value << shift);
}

Format format_named(const std::string& name) {
  if (name == "table") return Format::table;
  if (name == "csv") return Format::csv;
  if (name == "json") return Format::json;
  throw std::runtime_error("-f needs table, csv or json, not \"" + name + '"');
}

void add_benchmarks(Options& options, const std::string& name, int ranks) {
  const std::size_t before = options.benchmarks.size();
  for (const Benchmark* benchmark : all_benchmarks()) {
    const bool suits = !benchmark->needs_two_ranks || ranks == 2;
    if (benchmark->name == name && !suits)
      throw std::runtime_error(name + " needs two ranks; start it with mpiexec -n 2");
    // The kernel copy cannot run between hosts, nor in most containers. Files need a folder that all ranks can write.
    const auto is_among = [&](auto family) {
      return std::ranges::count(family(), benchmark->name, &Benchmark::name) > 0;
    };
    const bool runs_anywhere =
        !is_among(floor_benchmarks) && !is_among(file_benchmarks) && !is_among(device_benchmarks);
    if (benchmark->name == name || (name == "all" && suits && runs_anywhere)) options.benchmarks.push_back(benchmark);
  }
  if (options.benchmarks.size() == before)
    throw std::runtime_error("there is no benchmark \"" + name + "\"; --help lists them");
}

}  // namespace

Options parse_options(std::span<char*> arguments, int ranks) {
  constexpr std::array<option, 10> flags{{{"message-size", required_argument, nullptr, 'm'},
                                          {"step", required_argument, nullptr, 's'},
                                          {"iterations", required_argument, nullptr, 'i'},
                                          {"warmup", required_argument, nullptr, 'x'},
                                          {"window-size", required_argument, nullptr, 'W'},
                                          {"validation", no_argument, nullptr, 'c'},
                                          {"format", required_argument, nullptr, 'f'},
                                          {"help", no_argument, nullptr, 'h'},
                                          {"version", no_argument, nullptr, 'v'},
                                          {}}};
  Options options;
  opterr = 0;
  for (int flag = 0; (flag = getopt_long(static_cast<int>(arguments.size()), arguments.data(), "m:s:i:x:W:cf:hv",
                                         flags.data(), nullptr)) != -1;) {
    const std::string_view value = optarg ? optarg : "";
    const std::size_t colon = value.find(':');
    switch (flag) {
      case 'm':
        if (colon != std::string_view::npos && colon > 0) options.smallest = number_in(value.substr(0, colon), 'm', 1);
        if (!value.ends_with(':'))
          options.largest = number_in(value.substr(colon + 1), 'm', options.smallest.value_or(1));
        break;
      case 's': options.factor = number_in(value, 's', 2); break;
      case 'i': options.iterations = number_in(value, 'i', 1); break;
      case 'x': options.warm_up = number_in(value, 'x', 0); break;
      case 'W': options.window = number_in(value, 'W', 1); break;
      case 'c': options.validates = true; break;
      case 'f': options.format = format_named(normal(value)); break;
      case 'h': options.answer = usage(); return options;
      case 'v': options.answer = "verbatim-bench " VERBATIM_VERSION "\n"; return options;
      default:
        throw std::runtime_error(std::string(arguments[optind - 1]) +
                                 " is not a flag, or lacks its value; --help lists them");
    }
  }
  for (const char* name : arguments.subspan(optind)) add_benchmarks(options, normal(name), ranks);
  if (options.benchmarks.empty()) throw std::runtime_error("name a benchmark; --help lists them");
  return options;
}

}  // namespace verbatim::bench
