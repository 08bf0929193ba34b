#include <cstdio>
#include <string_view>

#include "bench/model/reports.hpp"

int main(int argc, char** argv) {
  using namespace verbatim::model;
  const std::string_view part = argc == 2 ? argv[1] : "";
  if (part == "protocols") {
    report_protocols();
  } else if (part == "schemes") {
    report_schemes();
  } else if (part == "collectives") {
    constexpr double most_regret = 2;
    return report_collectives() <= most_regret ? 0 : 1;
  } else if (part == "measure") {
    report_measurements();
  } else {
    std::puts(R"(Usage: verbatim-model protocols | schemes | collectives | measure

Runs the library's engine and schedules on a simulated HDR InfiniBand cluster, and prints modelled times.
"collectives" fails if the selection table ever takes twice the time of the best algorithm.
"measure" times this machine, for the prices in bench/model/prices.hpp.)");
    return part == "--help" ? 0 : 2;
  }
}
