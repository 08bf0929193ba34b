#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "benchmark.hpp"
#include "floors.hpp"

namespace verbatim::bench {

enum class Format { table, csv, json };

/// Times are in seconds.
struct Result {
  const Benchmark* benchmark = nullptr;
  std::size_t size = 0;
  std::size_t bytes = 0;
  double median = 0;
  double spread = 0;  ///< Between the quartiles.
  Floors before;
  Floors after;
  std::string route;
};

/// Prints results as they come.
class Report {
 public:
  Report(Format format, const Job& job);
  void add(const Result& result);
  void finish() const;

 private:
  Format format_;
  const Benchmark* last_ = nullptr;
};

/// Verbatim's counts of messages sent, by "transport protocol scheme". Other libraries give none.
using Routes = std::map<std::string, long>;
Routes read_routes();
/// The one that most messages have taken since.
std::string busiest_route(const Routes& before);

}  // namespace verbatim::bench
