// Each protocol and each scheme between two hosts, beside the library's own choice.
#include <cstdio>

#include "bench/model/reports.hpp"
#include "bench/model/timed_job.hpp"
#include "datatype/type.hpp"
#include "lib/system/text.hpp"

namespace verbatim::model {
namespace {

/// Data means nothing here, so all ranks use the same memory.
std::byte* memory() {
  static std::vector<std::byte> bytes(32 << 20);
  return bytes.data();
}

/// Half of a round trip, with each receive posted before the send that it answers.
double latency(TimedJob& job, const Buffer& buffer) {
  constexpr int trips = 8;
  const auto write = [&](Schedule& schedule, const Team& team) {
    Schedule::Ticket arrival = schedule.receive(team, 1 - team.rank, buffer);
    for (int trip = 0; trip < trips; ++trip) {
      if (team.rank == 0) schedule.send(team, 1, buffer);
      schedule.wait_for(arrival);
      if (trip + 1 < trips) arrival = schedule.receive(team, 1 - team.rank, buffer);
      if (team.rank == 1) schedule.send(team, 0, buffer);
    }
  };
  job.run(write);
  return job.slowest(write) / trips / 2;
}

/// The time for each message of a window.
double stream(TimedJob& job, const Buffer& buffer) {
  constexpr int window = 16;
  return job.slowest([&](Schedule& schedule, const Team& team) {
    for (int message = 0; message < window; ++message)
      team.rank == 0 ? schedule.send(team, 1, buffer) : schedule.receive(team, 0, buffer);
  }) / window;
}

/// The sender's time, while the receiver computes for 100 µs, before or after it posts its receive.
double send_to_busy(TimedJob& job, const Buffer& buffer, bool has_posted) {
  constexpr double head_start = 20;
  return job.run([&](Schedule& schedule, const Team& team) {
    if (team.rank == 1 && has_posted) schedule.receive(team, 0, buffer);
    job.compute(schedule, team.rank, head_start + 100 * team.rank);
    if (team.rank == 1 && !has_posted) schedule.receive(team, 0, buffer);
    if (team.rank == 0) schedule.send(team, 1, buffer);
  })[0] - head_start;
}

/// So many columns of a 128 x 4096 array of ints, as in Wu, Wyckoff and Panda.
std::shared_ptr<const datatype::Layout> columns_of_array(int columns) {
  using datatype::Type;
  return datatype::Layout::commit(*Type::hvector(128, 4 * std::int64_t{columns}, 16 << 10, Type::basic({})));
}

}  // namespace

void report_protocols() {
  const auto table = [](const char* title, bool is_cached, auto measure) {
    std::printf("\n%s (modelled µs)\n\n| bytes | eager | hybrid | sender | receiver | chosen | gain over sender |\n",
                title);
    std::puts("| --- | --- | --- | --- | --- | --- | --- |");
    for (const std::size_t kibibytes : {1, 4, 8, 16, 32, 64, 128, 256, 1024}) {
      const auto time_with = [&](std::optional<Protocol> protocol) {
        TimedJob job({.cluster = Cluster::in_blocks(2, 1),
                      .preferences = {protocol, {}},
                      .are_registrations_cached = is_cached});
        return measure(job, Buffer(memory(), kibibytes << 10));
      };
      std::printf("| %s |", system::size_text(kibibytes << 10).c_str());
      for (const Protocol protocol : {Protocol::eager, Protocol::hybrid, Protocol::sender, Protocol::receiver})
        std::printf(" %.1f |", time_with(protocol));
      std::printf(" %.1f | %.2f |\n", time_with({}), time_with(Protocol::sender) / time_with({}));
    }
  };
  table("Latency", true, latency);
  table("Latency, registering every buffer", false, latency);
  table("A message of a stream", true, stream);
  table("A send to a receiver that is 100 µs late", true,
        [](TimedJob& job, const Buffer& buffer) { return send_to_busy(job, buffer, false); });
  table("A send to a receiver that has posted, and computes for 100 µs", true,
        [](TimedJob& job, const Buffer& buffer) { return send_to_busy(job, buffer, true); });
}

void report_schemes() {
  const auto table = [](const char* title, int hosts, double papers_gain, auto measure) {
    std::printf(
        "\n%s (modelled µs)\n\n| columns | pipeline | gather | scatter | direct | whole | chosen | gain over whole |\n",
        title);
    std::puts("| --- | --- | --- | --- | --- | --- | --- | --- |");
    double best_gain = 0;
    for (const int columns : {1, 16, 32, 64, 128, 256, 512, 1024, 2048}) {
      const auto layout = columns_of_array(columns);
      const auto time_with = [&](ForcedScheme scheme) {
        TimedJob job({.cluster = Cluster::in_blocks(hosts, 1), .preferences = {{}, scheme}});
        job.packed_block = layout->mean_block();
        return measure(job, Buffer::of_elements(memory(), 1, *layout));
      };
      std::printf("| %d |", columns);
      for (const Scheme scheme : {Scheme::pipeline, Scheme::gather, Scheme::scatter, Scheme::direct, Scheme::whole})
        std::printf(" %.1f |", time_with(scheme));
      const double gain = time_with(Scheme::whole) / time_with({});
      std::printf(" %.1f | %.2f |\n", time_with({}), gain);
      best_gain = std::max(best_gain, gain);
    }
    std::printf("\nThe largest modelled gain is %.1f. The paper's is %.1f.\n", best_gain, papers_gain);
  };
  table("Latency of columns", 2, 3.4, latency);
  table("Columns in a stream", 2, 3.6, stream);
  table("Alltoall of columns on 8 hosts", 8, 2.0, [](TimedJob& job, const Buffer& buffer) {
    const Blocks incoming({buffer.base() + (16 << 20), buffer.layout(), 0, buffer.size()}, 2 << 20);
    return job.slowest(
        [&](Schedule& schedule, const Team& team) { alltoall(schedule, team, Blocks(buffer, 2 << 20), incoming); });
  });
}

}  // namespace verbatim::model
