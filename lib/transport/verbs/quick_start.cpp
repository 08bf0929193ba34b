#include "lib/transport/verbs/quick_start.hpp"

#include "lib/system/agreement.hpp"

namespace verbatim::transport::verbs {
namespace {

constexpr std::int64_t children_per_rank = 4;
constexpr const char* choice_key = "verbs-choice";
constexpr const char* verdict_key = "verbs-verdict";

}  // namespace

int rank_to_probe(const system::Settings& settings, const system::Launcher& launcher) {
  const int rank = launcher.rank();
  for (int next = (rank + 1) % launcher.size(); next != rank; next = (next + 1) % launcher.size()) {
    if (settings.transport || launcher.host_of(next) != launcher.host_of(rank)) return next;
  }
  return nobody;
}

QuickStart::QuickStart(const system::Settings& settings, system::Launcher& launcher,
                       const std::optional<Fabric>& fabric, const Opening& opening)
    : settings_(settings),
      launcher_(launcher),
      opening_(opening),
      own_{fabric.value_or(Fabric{}), fabric.has_value(), fabric && opening.failed == nobody} {
  system::publish_value(launcher, choice_key, own_);
  launcher.barrier({});
  first_ = system::fetch_value<Choice>(launcher, 0, choice_key);
}

/// With another rate or a limited membership, the full search might prefer another fabric.
bool QuickStart::is_like_rank_0(const Choice& choice) const {
  return choice.is_open && is_same(choice.fabric, first_.fabric) && choice.fabric.megabits == first_.fabric.megabits &&
         choice.fabric.limited_host == first_.fabric.limited_host;
}

bool QuickStart::is_like_rank_0(int rank) const {
  return is_like_rank_0(system::fetch_value<Choice>(launcher_, rank, choice_key));
}

std::optional<Opening> QuickStart::run(VerbsTransport* transport) const {
  if (!first_.is_open) return std::nullopt;
  Opening sum{.failed = launcher_.rank()};
  try {
    if (is_like_rank_0(own_)) sum = gather(*transport);
  } catch (const std::runtime_error&) {
    // The parent gives up on this rank at about the same time. The full search finds the cause again, and names it.
    sum.failed = launcher_.rank();
  }
  if (launcher_.rank() == 0) system::publish_value(launcher_, verdict_key, sum);
  launcher_.barrier({});
  const auto all = system::fetch_value<Opening>(launcher_, 0, verdict_key);
  return all.failed == nobody ? std::optional(all) : std::nullopt;
}

/// A rank that is unalike takes no part, so nobody waits for it. Its parent reports it.
Opening QuickStart::gather(VerbsTransport& transport) const {
  const int rank = launcher_.rank();
  Probes& probes = transport.probes();
  // The tree's own links may all lie within hosts, but for a few.
  const int neighbour = rank_to_probe(settings_, launcher_);
  if (neighbour != nobody && is_like_rank_0(neighbour)) probes.probe(transport.fetch_address(neighbour));

  Opening sum = opening_;
  const std::int64_t first_child = rank * children_per_rank + 1;
  const std::int64_t end = std::min<std::int64_t>(first_child + children_per_rank, launcher_.size());
  for (std::int64_t next = first_child; next < end; ++next) {
    const int child = static_cast<int>(next);
    sum = combine_openings(sum, is_like_rank_0(child) ? probes.await_report(child) : Opening{.failed = child});
  }
  const int parent = static_cast<int>((rank - 1) / children_per_rank);
  if (rank > 0 && is_like_rank_0(parent)) probes.probe(transport.fetch_address(parent), sum);
  return sum;
}

}  // namespace verbatim::transport::verbs
