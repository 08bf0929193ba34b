// Start-up. No rank may fail alone, or the others would wait for it, so each step ends with an agreement.
#include "lib/transport/verbs/verbs.hpp"

#include "lib/system/agreement.hpp"
#include "lib/system/errors.hpp"
#include "lib/transport/verbs/faults.hpp"
#include "lib/transport/verbs/transport.hpp"

namespace verbatim::transport {
namespace {

using namespace verbs;

constexpr int nobody = -1;
constexpr std::size_t longest_report = 400;

/// What a group of ranks has found.
struct Survey {
  FabricList common;
  /// With no fabric in common: one rank that has no port, or the first ranks of two groups that do not meet.
  std::int32_t first = nobody;
  std::int32_t second = nobody;
};

Survey combine_surveys(const Survey& some, const Survey& others) {
  if (some.common.count == 0) return some;
  if (others.common.count == 0) return others;
  return {common_fabrics(some.common, others.common), some.first, others.first};
}

struct Opening {
  std::uint64_t max_packet = unlimited;
  std::uint64_t lockable = unlimited;
  std::int32_t failed = nobody;
  std::int32_t without_watch = nobody;
};

Opening combine_openings(const Opening& some, const Opening& others) {
  const auto first = [](int one, int other) { return one != nobody ? one : other; };
  return {std::min(some.max_packet, others.max_packet), std::min(some.lockable, others.lockable),
          first(some.failed, others.failed), first(some.without_watch, others.without_watch)};
}

void publish_report(system::Launcher& launcher, std::string_view key, const std::string& text) {
  const std::string report = "rank " + std::to_string(launcher.rank()) + " on " + system::host_name() + text;
  launcher.publish(key, report.substr(0, longest_report));
}

Endpoint choose_endpoint(const system::Settings& settings, system::Launcher& launcher) {
  std::vector<Endpoint> endpoints;
  std::string report;
  try {
    endpoints = usable_endpoints(survey_ports(), settings.verbs);
    for (const Endpoint& endpoint : endpoints)
      report.append(report.empty() ? " has " : ", ").append(describe(endpoint));
  } catch (const std::exception& error) {
    report = std::string(": ") + error.what();
  }
  publish_report(launcher, "verbs-ports", report);

  const Survey all =
      system::agree(launcher, "verbs-survey", Survey{fabrics_of(endpoints), launcher.rank()}, combine_surveys);
  if (all.common.count > 0) return best_endpoint(endpoints, all.common.fabrics.front());
  const std::string first = launcher.fetch(all.first, "verbs-ports");
  if (all.second == nobody) throw std::runtime_error("verbs cannot start for " + first);
  throw std::runtime_error("verbs cannot start, as no fabric joins all ranks: " + first + ", but " +
                           launcher.fetch(all.second, "verbs-ports"));
}

void warn_of_slowness(const Opening& all) {
  if (all.lockable < comfortable_lock_limit) {
    system::warn("the locked-memory limit is only " + std::to_string(all.lockable / 1024) +
                 " KiB, so large messages will be copied; " + lock_limit_remedy);
  }
  if (all.without_watch != nobody) {
    system::warn("userfaultfd is not available to rank " + std::to_string(all.without_watch) +
                 ", so registrations are not cached and large messages are slower; allow that system call, or set "
                 "VERBATIM_VERBS_CACHE=0 to silence this");
  }
}

}  // namespace

std::unique_ptr<protocols::Transport> open_verbs(const system::Settings& settings, system::Launcher& launcher) {
  const Endpoint endpoint = choose_endpoint(settings, launcher);
  std::unique_ptr<VerbsTransport> transport;
  Opening mine;
  try {
    transport = std::make_unique<VerbsTransport>(endpoint, settings, launcher);
    system::publish_value(launcher, address_key, transport->address());
    mine.max_packet = transport->costs().max_packet;
    mine.lockable = lockable_memory();
    if (settings.verbs.cache && !transport->cache().is_caching()) mine.without_watch = launcher.rank();
  } catch (const std::exception& error) {
    mine.failed = launcher.rank();
    publish_report(launcher, "verbs-failure", std::string(": ") + error.what());
  }

  const Opening all = system::agree(launcher, "verbs-opening", mine, combine_openings);
  if (all.failed != nobody) {
    throw std::runtime_error("verbs cannot start for " + launcher.fetch(all.failed, "verbs-failure"));
  }
  if (launcher.rank() == 0) warn_of_slowness(all);
  transport->limit_packets(all.max_packet);
  return transport;
}

}  // namespace verbatim::transport
