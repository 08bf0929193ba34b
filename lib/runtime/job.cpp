#include "lib/runtime/job.hpp"

#include <algorithm>
#include <stdexcept>

#include "lib/cuda/detection.hpp"
#include "lib/cuda/memory.hpp"
#include "lib/objects/error.hpp"
#include "lib/runtime/aggregation.hpp"
#include "lib/runtime/check.hpp"
#include "lib/runtime/gpu/proxy.hpp"
#include "lib/runtime/teams.hpp"
#include "lib/runtime/timeline.hpp"
#include "lib/system/clock.hpp"
#include "lib/system/errors.hpp"
#include "lib/system/host_memory.hpp"
#include "lib/system/text.hpp"

namespace verbatim::runtime {

namespace {

using objects::text_of;

// A launcher takes only so much, so the prefix is left out and long values are shortened.
constexpr std::string_view prefix = "VERBATIM_";

std::string shortened(const std::string& value) {
  constexpr std::size_t longest = 48, kept = 32;
  if (value.size() <= longest) return value;
  return text_of(value.substr(0, kept), "...", static_cast<std::uint32_t>(std::hash<std::string>()(value)));
}

/// The settings on which ranks must agree, as "NAME=value" lines.
std::string shared_settings(const system::Settings& settings) {
  std::string lines;
  for (const system::SettingDeclaration& setting : system::setting_declarations()) {
    if (setting.must_agree)
      lines += text_of(setting.name.substr(prefix.size()), "=", shortened(setting.show(settings)), "\n");
  }
  return lines;
}

void check_agreement(const std::string& own, const std::string& of_rank_0) {
  const auto own_lines = system::split(own, '\n');
  const auto other_lines = system::split(of_rank_0, '\n');
  const auto [here, there] = std::ranges::mismatch(own_lines, other_lines);
  if (here == own_lines.end() || there == other_lines.end()) return;
  throw std::runtime_error(text_of(prefix, here->substr(0, here->find('=')), " differs between this rank and rank 0 (",
                                   prefix, *here, " and ", prefix, *there, "); give all ranks the same value"));
}

protocols::WorkerOptions worker_options(const system::Settings& settings, std::size_t ranks, const Fabric& fabric) {
  return {.transports = fabric.transports(),
          .transport_for = [&](protocols::PeerId peer) -> protocols::Transport& { return fabric.transport_for(peer); },
          .now = system::now_nanoseconds,
          .credit = protocols::CreditLimits::for_job(settings.unexpected_budget, ranks)};
}

protocols::EngineOptions engine_options(const system::Settings& settings, Check* check, Timeline* timeline) {
  protocols::EngineOptions options;
  if (check) options.observers.push_back(check);
  if (timeline) options.observers.push_back(timeline);
  options.protocol = settings.protocol;
  options.eager_limit = settings.eager_limit;
  options.hybrid_limit = settings.hybrid_limit;
  options.adverts = settings.adverts;
  options.advert_budget = settings.advert_budget;
  return options;
}

}  // namespace

struct Job::Meeting {
  std::optional<system::HostMemory> host;
  bool may_have_devices = false;
};

/// Rank 0's word travels with the first exchange, which gives the ranks of each host their memory.
Job::Meeting Job::meet_the_other_ranks(const system::Settings& settings, system::Launcher& launcher) {
  cuda::memory().allows_ipc = settings.cuda.ipc;
  std::string word = text_of(cuda::may_come_into_use() ? "G" : "-", shared_settings(settings));
  if (launcher.size() == 1) return {};
  if (launcher.rank() == 0) launcher.publish("settings", word);
  Meeting meeting{std::optional<system::HostMemory>(std::in_place, launcher)};
  if (launcher.rank() != 0) {
    word = launcher.fetch(0, "settings");
    check_agreement(shared_settings(settings), word.substr(1));
  }
  meeting.may_have_devices = word.starts_with('G');
  return meeting;
}

Job::Job(const system::Settings& settings, system::Launcher& launcher, const objects::Handles& handles)
    : Job(settings, launcher, handles, meet_the_other_ranks(settings, launcher)) {}

Job::Job(const system::Settings& settings, system::Launcher& launcher, const objects::Handles& handles, Meeting meeting)
    : is_host_crowded(meeting.host && meeting.host->is_crowded()),
      may_have_devices(meeting.may_have_devices),
      fabric(settings, launcher, meeting.host),
      check(settings.check ? std::make_unique<Check>(handles, launcher.rank()) : nullptr),
      timeline(settings.trace ? std::make_unique<Timeline>(*settings.trace, handles, launcher) : nullptr),
      directory({.rank = launcher.rank()}, launcher.size(),
                [&](protocols::ProcessId process) { return protocols::Locality{launcher.host_of(process.rank)}; }),
      worker(directory, worker_options(settings, launcher.size(), fabric)),
      transfers(worker, settings.scheme),
      engine(transfers, engine_options(settings, check.get(), timeline.get())),
      barrier(worker, launcher.size()),
      operators(handles),
      windows(transfers, [this](std::uint32_t code) { return operators.find(code); }),
      arena(open_arena(settings, fabric, meeting.host, worker)),
      aggregator(find_aggregator(settings, worker, handles)),
      rank_to_print_(settings.stats ? std::optional(launcher.rank()) : std::nullopt) {}

Job::~Job() {
  proxy.reset();
  if (!rank_to_print_ || !cuda::is_in_use()) return;
  const cuda::Memory::Counters& counted = cuda::memory().counters;
  system::warn(text_of("rank=", *rank_to_print_, " gpu ipc=", counted.ipc_bytes, " staged=", counted.staged_bytes,
                       " kernels=", counted.kernels));
}

}  // namespace verbatim::runtime
