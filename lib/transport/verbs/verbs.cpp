// Start-up. No rank may fail alone, or the others would wait for it, so each step ends with an agreement.
#include "lib/transport/verbs/verbs.hpp"

#include "lib/system/agreement.hpp"
#include "lib/system/errors.hpp"
#include "lib/transport/verbs/faults.hpp"
#include "lib/transport/verbs/quick_start.hpp"
#include "lib/transport/verbs/transport.hpp"

namespace verbatim::transport {
namespace {

using namespace verbs;

constexpr std::size_t longest_report = 400;

/// What a group of ranks has found. Each has opened its own best endpoint already, which saves an agreement wherever
/// the hosts are alike.
struct Survey {
  FabricList common;
  /// With no fabric in common: one rank that has no port, or the first ranks of two groups that do not meet.
  std::int32_t first = nobody;
  std::int32_t second = nobody;
  /// The fabric that they opened, if they all took the same.
  std::optional<Fabric> opened;
  Opening opening;
};
static_assert(sizeof(Survey) <= longest_report);

Survey combine_surveys(const Survey& some, const Survey& others) {
  if (some.common.count == 0) return some;
  if (others.common.count == 0) return others;
  const bool are_alike = some.opened && others.opened && is_same(*some.opened, *others.opened);
  return {common_fabrics(some.common, others.common), some.first, others.first, are_alike ? some.opened : std::nullopt,
          combine_openings(some.opening, others.opening)};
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

/// Tries endpoints, on all ranks in step, until they reach each other.
class PortSearch {
 public:
  PortSearch(const system::Settings& settings, system::Launcher& launcher) : settings_(settings), launcher_(launcher) {}

  std::unique_ptr<VerbsTransport> run() {
    const Survey mine = survey();
    const QuickStart quick(settings_, launcher_, mine.opened, mine.opening);
    if (!quick.has_rank_0_a_port())
      throw std::runtime_error("verbs cannot start for " + launcher_.fetch(0, "verbs-ports"));
    if (const auto all = quick.run(transport_.get())) {
      start(*all);
      return std::move(transport_);
    }
    return search(agree_on(mine));
  }

 private:
  std::unique_ptr<VerbsTransport> search(const Survey& all) {
    for (const Fabric& fabric : all.common.all()) {
      const bool is_open = &fabric == all.common.fabrics.data() && all.opened && is_same(*all.opened, fabric);
      if (is_open ? check(all.opening) : try_endpoint(best_endpoint(endpoints_, fabric))) return std::move(transport_);
      // Ports that look alike may be on separate rails, so next all ranks take the same one, near or not.
      for (std::size_t nth = 0; fabric.endpoints > 1 && nth < fabric.endpoints; ++nth) {
        if (try_endpoint(nth_endpoint(endpoints_, fabric, nth))) return std::move(transport_);
      }
    }
    throw std::runtime_error("verbs cannot start, as no ports were found that reach each other: " + first_silence_ +
                             "; " + reach_remedy);
  }

  /// A launcher may refuse a second value for a key.
  std::string key(const char* name) const { return name + std::to_string(attempt_); }

  void report(std::string_view name, const std::string& text) {
    launcher_.publish(name, text.substr(0, longest_report));
  }

  std::string who() const { return "rank " + std::to_string(launcher_.rank()) + " on " + system::host_name(); }

  Survey survey() {
    std::string ports;
    try {
      endpoints_ = usable_endpoints(survey_ports(settings_.verbs.partition_key), settings_.verbs);
      for (const Endpoint& endpoint : endpoints_)
        ports.append(ports.empty() ? " has " : ", ").append(describe(endpoint));
    } catch (const std::exception& error) {
      ports = std::string(": ") + error.what();
    }
    report("verbs-ports", who() + ports);

    Survey mine{fabrics_of(endpoints_, launcher_.host_of(launcher_.rank())), launcher_.rank(), nobody, {}, {}};
    if (mine.common.count > 0) {
      mine.opened = mine.common.fabrics.front();
      mine.opening = open(best_endpoint(endpoints_, *mine.opened));
    }
    return mine;
  }

  Survey agree_on(const Survey& mine) {
    const Survey all = system::agree(launcher_, "verbs-survey", mine, combine_surveys);
    if (all.common.count > 0) return all;
    const std::string first = launcher_.fetch(all.first, "verbs-ports");
    if (all.second == nobody) throw std::runtime_error("verbs cannot start for " + first);
    throw std::runtime_error("verbs cannot start, as no fabric joins all ranks: " + first + ", but " +
                             launcher_.fetch(all.second, "verbs-ports"));
  }

  Opening open(const Endpoint& endpoint) {
    ++attempt_;
    endpoint_ = &endpoint;
    transport_.reset();
    Opening mine;
    try {
      transport_ = std::make_unique<VerbsTransport>(endpoint, settings_, launcher_, key("verbs-address"));
      mine.max_packet = transport_->costs().max_packet;
      mine.lockable = lockable_memory();
      if (settings_.verbs.cache && !transport_->cache().is_caching()) mine.without_watch = launcher_.rank();
    } catch (const std::exception& error) {
      mine.failed = launcher_.rank();
      report(key("verbs-failure"), who() + ": " + error.what());
    }
    return mine;
  }

  bool try_endpoint(const Endpoint& endpoint) {
    const Opening mine = open(endpoint);
    return check(system::agree(launcher_, key("verbs-opening"), mine, combine_openings));
  }

  /// Starts the transport if every rank's probe is answered.
  bool check(const Opening& all) {
    if (all.failed != nobody) {
      throw std::runtime_error("verbs cannot start for " + launcher_.fetch(all.failed, key("verbs-failure")));
    }
    const std::int32_t unanswered = system::agree(launcher_, key("verbs-probe"), probe(), first_of);
    if (unanswered != nobody) {
      if (!first_silence_.empty()) return false;
      first_silence_ = launcher_.fetch(unanswered, key("verbs-silence"));
      // With many dead rails the search takes minutes, which must not look like a hang.
      if (launcher_.rank() == 0) system::warn(first_silence_ + "; trying any other ports, for some seconds each");
      return false;
    }
    start(all);
    return true;
  }

  void start(const Opening& all) {
    if (launcher_.rank() == 0) {
      if (!first_silence_.empty()) {
        system::warn("using " + describe(*endpoint_) + ", since " + first_silence_ +
                     "; VERBATIM_VERBS_DEVICE and VERBATIM_VERBS_GID_INDEX spare the search");
      }
      warn_of_slowness(all);
    }
    transport_->start(all.max_packet);
  }

  /// Returns this rank if it gets no answer.
  std::int32_t probe() {
    try {
      const int peer = rank_to_probe(settings_, launcher_);
      if (peer != nobody) transport_->probes().probe(transport_->fetch_address(peer));
      return nobody;
    } catch (const std::exception& error) {
      report(key("verbs-silence"), error.what());
      return launcher_.rank();
    }
  }

  const system::Settings& settings_;
  system::Launcher& launcher_;
  std::vector<Endpoint> endpoints_;
  int attempt_ = 0;
  const Endpoint* endpoint_ = nullptr;
  std::unique_ptr<VerbsTransport> transport_;
  std::string first_silence_;
};

}  // namespace

std::unique_ptr<protocols::Transport> open_verbs(const system::Settings& settings, system::Launcher& launcher) {
  return PortSearch(settings, launcher).run();
}

}  // namespace verbatim::transport
