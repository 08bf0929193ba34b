// Runs each benchmark at each size: validates it if asked, warms it up, and takes the median of several batches.
#include <algorithm>
#include <cstdio>
#include <stdexcept>

#include "floors.hpp"
#include "options.hpp"

namespace verbatim::bench {
namespace {

double slowest(double seconds) {
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds;
}

/// Doubles the iterations until a batch takes long enough to time, which warms everything up too. One batch may be
/// slow by accident, so it takes two.
int iterations_for_a_batch(Trial& trial) {
  constexpr double long_enough = 2e-3;
  trial.run(1);
  int iterations = 1;
  for (int long_batches = 0; long_batches < 2;) {
    const bool is_long = slowest(seconds_for_each(1, [&] { trial.run(iterations); })) >= long_enough;
    long_batches = is_long ? long_batches + 1 : 0;
    if (!is_long) iterations *= 2;
  }
  return iterations;
}

Result measure(const Benchmark& benchmark, std::size_t size, const Job& job, const Options& options,
               FloorMeter& meter) {
  const std::unique_ptr<Trial> trial = benchmark.make(job, size);
  trial->fill(0);
  if (options.warm_up > 0) trial->run(*options.warm_up);
  std::vector<double> samples(std::min(options.iterations.value_or(11), 11));
  const int iterations =
      options.iterations ? *options.iterations / static_cast<int>(samples.size()) : iterations_for_a_batch(*trial);

  Result result;
  result.before = meter.measure();
  for (double& sample : samples) {
    const Routes before = &sample == &samples.back() ? read_routes() : Routes();
    MPI_Barrier(MPI_COMM_WORLD);
    sample = trial->run(iterations);
    if (&sample == &samples.back()) result.route = busiest_route(before);
    sample = slowest(sample);
  }
  result.after = meter.measure();

  for (int seed = 2; options.validates && seed <= 6; seed += 2) {
    trial->fill(seed);
    trial->run(1);
    if (!trial->is_right(seed))
      throw std::runtime_error(std::string(benchmark.name) + " received wrong data at size " + std::to_string(size));
  }
  std::ranges::sort(samples);
  result.benchmark = &benchmark;
  result.size = size;
  result.bytes = trial->bytes();
  result.median = samples[samples.size() / 2];
  result.spread = samples[samples.size() * 3 / 4] - samples[samples.size() / 4];
  return result;
}

void run(const Job& job, const Options& options) {
  FloorMeter meter(job);
  std::optional<Report> report;
  if (job.rank == 0) report.emplace(options.format, job);
  for (const Benchmark* benchmark : options.benchmarks) {
    // Sizes that are not bytes have their own limits, such as the width of the array.
    const bool is_in_bytes = benchmark->size_means.starts_with("bytes");
    std::size_t largest = options.largest.value_or(benchmark->largest);
    if (!is_in_bytes) largest = std::min(largest, (benchmark->largest > 1 ? 2 : 1) * benchmark->largest);
    const std::size_t smallest = std::min(options.smallest.value_or(benchmark->smallest), largest);
    for (std::size_t size = smallest; size <= largest; size *= options.factor) {
      const Result result = measure(*benchmark, size, job, options, meter);
      if (report) report->add(result);
    }
  }
  if (report) report->finish();
}

}  // namespace
}  // namespace verbatim::bench

int main(int argc, char** argv) {
  using namespace verbatim::bench;
  MPI_Init(&argc, &argv);
  Job job;
  MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &job.ranks);
  std::optional<Options> options;
  try {
    options = parse_options({argv, static_cast<std::size_t>(argc)}, job.ranks);
    job.window = options->window;
    if (options->answer.empty()) run(job, *options);
    if (job.rank == 0) std::fputs(options->answer.c_str(), stdout);
  } catch (const std::exception& error) {
    // Every rank finds the same fault in the command line, and one of them says so.
    if (options || job.rank == 0) std::fprintf(stderr, "verbatim-bench: %s\n", error.what());
    if (options) MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
  return options ? 0 : 2;
}
