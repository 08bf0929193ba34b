#include "report.hpp"

#include <algorithm>
#include <cstdio>

namespace verbatim::bench {
namespace {

/// The first line of the library's own description, with nothing that JSON would have to escape.
std::string library() {
  std::string text(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  text.resize(text.find_first_of(std::string_view("\n,\"\\\0", 5)));
  std::ranges::replace(text, '\t', ' ');
  return text;
}

}  // namespace

Report::Report(Format format, const Job& job) : format_(format) {
  if (format == Format::table) std::printf("# %s, %d ranks\n", library().c_str(), job.ranks);
  if (format == Format::csv)
    std::puts("benchmark,size,median_us,spread_us,mb_per_s,floor_before_us,floor_after_us,route");
  if (format == Format::json)
    std::printf("{\"library\": \"%s\", \"ranks\": %d, \"results\": [\n", library().c_str(), job.ranks);
}

void Report::add(const Result& result) {
  const Benchmark& benchmark = *result.benchmark;
  const std::string name(benchmark.name);
  const double rate = static_cast<double>(result.bytes) / result.median / 1e6;
  if (format_ == Format::table) {
    if (last_ != &benchmark) {
      std::printf("\n# %s: %s\n%10s %12s %10s %10s  transport, protocol, scheme\n", name.c_str(),
                  std::string(benchmark.description).c_str(), std::string(benchmark.size_means).c_str(), "median us",
                  "spread us", "MB/s");
    }
    std::printf("%10zu %12.3f %10.3f %10.0f  %s\n", result.size, result.median * 1e6, result.spread * 1e6, rate,
                result.route.c_str());
  } else if (format_ == Format::csv) {
    std::printf("%s,%zu,%.4f,%.4f,%.1f,%.4f,%.4f,%s\n", name.c_str(), result.size, result.median * 1e6,
                result.spread * 1e6, rate, result.before.line * 1e6, result.after.line * 1e6, result.route.c_str());
  } else {
    // The comma leads, since Open MPI's launcher can lose a line that is flushed before its end.
    std::putchar(last_ ? ',' : ' ');
    std::printf(R"( {"benchmark": "%s", "size": %zu, "median_us": %.4f, "spread_us": %.4f, "mb_per_s": %.1f, )",
                name.c_str(), result.size, result.median * 1e6, result.spread * 1e6, rate);
    std::printf(R"("floor_before_us": %.4f, "floor_after_us": %.4f, "route": "%s", )", result.before.line * 1e6,
                result.after.line * 1e6, result.route.c_str());
    std::printf(R"("paces_before_us": [%.4f, %.4f], "paces_after_us": [%.4f, %.4f]})", result.before.paces[0] * 1e6,
                result.before.paces[1] * 1e6, result.after.paces[0] * 1e6, result.after.paces[1] * 1e6);
    std::putchar('\n');
  }
  last_ = &benchmark;
  std::fflush(stdout);
}

void Report::finish() const {
  if (format_ == Format::json) std::puts("]}");
}

Routes read_routes() {
  MPI_Info info{};
  MPI_Info_create(&info);
  MPI_Info_set(info, "verbatim_counters", "true");
  MPI_Comm_set_info(MPI_COMM_SELF, info);
  MPI_Info_free(&info);
  MPI_Comm_get_info(MPI_COMM_SELF, &info);

  Routes routes;
  int keys = 0;
  MPI_Info_get_nkeys(info, &keys);
  for (int index = 0; index < keys; ++index) {
    constexpr std::string_view prefix = "verbatim_sent_";
    char key[MPI_MAX_INFO_KEY + 1], value[32];
    int found = 0;
    MPI_Info_get_nthkey(info, index, key);
    if (!std::string_view(key).starts_with(prefix)) continue;
    MPI_Info_get(info, key, sizeof value - 1, value, &found);
    std::string route(key + prefix.size());
    std::ranges::replace(route, '_', ' ');
    routes[route] = std::stol(value);
  }
  MPI_Info_free(&info);
  return routes;
}

std::string busiest_route(const Routes& before) {
  std::pair<long, std::string> busiest;
  for (const auto& [route, messages] : read_routes()) {
    const long sent = messages - (before.contains(route) ? before.at(route) : 0);
    if (sent > 0 && !route.starts_with("self")) busiest = std::max(busiest, {sent, route});
  }
  return busiest.second;
}

}  // namespace verbatim::bench
