#include <algorithm>
#include <stdexcept>

#include "lib/objects/datatype.hpp"
#include "lib/objects/error.hpp"
#include "lib/objects/op.hpp"
#include "lib/runtime/check.hpp"
#include "lib/runtime/messages.hpp"
#include "lib/runtime/process.hpp"
#include "lib/runtime/start_report.hpp"
#include "lib/runtime/timeline.hpp"
#include "lib/system/clock.hpp"
#include "lib/system/host_memory.hpp"
#include "lib/system/text.hpp"

namespace verbatim::runtime {
namespace {

using namespace objects;

/// The settings on which ranks must agree, as "NAME=value" lines.
std::string shared_settings(const system::Settings& settings) {
  // A launcher takes only so much.
  constexpr std::size_t longest_value = 160;
  std::string lines;
  for (const system::SettingDeclaration& setting : system::setting_declarations()) {
    if (setting.must_agree) lines += text_of(setting.name, "=", setting.show(settings).substr(0, longest_value), "\n");
  }
  return lines;
}

void check_agreement(const std::string& own, const std::string& of_rank_0) {
  const auto own_lines = system::split(own, '\n');
  const auto other_lines = system::split(of_rank_0, '\n');
  const auto [here, there] = std::ranges::mismatch(own_lines, other_lines);
  if (here == own_lines.end() || there == other_lines.end()) return;
  throw std::runtime_error(text_of(here->substr(0, here->find('=')), " differs between this rank and rank 0 (", *here,
                                   " and ", *there, "); give all ranks the same value"));
}

protocols::EngineOptions engine_options(const system::Settings& settings, const system::Launcher& launcher,
                                        const Fabric& fabric) {
  protocols::EngineOptions options;
  options.self = PeerId{launcher.rank()};
  options.ranks = launcher.size();
  options.transports = fabric.transports();
  options.transport_for = [&](PeerId peer) -> protocols::Transport& { return fabric.transport_for(peer); };
  options.now = system::now_nanoseconds;
  options.preferences = {settings.protocol, settings.scheme};
  options.eager_limit = settings.eager_limit;
  options.hybrid_limit = settings.hybrid_limit;
  // In a large job an even share would be too small for any message, and only the peers that talk use theirs.
  constexpr std::size_t most_shares = 1024;
  options.unexpected_share = settings.unexpected_budget / std::min(options.ranks, most_shares);
  options.adverts = settings.adverts;
  options.advert_budget = settings.advert_budget;
  return options;
}

}  // namespace

Process::Process() {
  predefine_datatypes(handles);
  predefine_ops(handles);
  handles.predefine(MPI_GROUP_EMPTY, make<Group>(std::vector<PeerId>{}));
  handles.predefine(MPI_INFO_ENV, make<Info>());
  handles.predefine(MPI_ERRORS_ARE_FATAL, make<Errhandler>(true, nullptr));
  handles.predefine(MPI_ERRORS_ABORT, make<Errhandler>(true, nullptr));
  handles.predefine(MPI_ERRORS_RETURN, make<Errhandler>(false, nullptr));
  finished_send = handles.give(*make<FinishedSend>());
}

Process::~Process() = default;

void Process::start(int level) {
  settings = system::Settings::from_environment();
  launcher = system::Launcher::connect(settings);
  const std::string agreed = shared_settings(settings);
  if (launcher->rank() == 0) launcher->publish("settings", agreed);
  is_crowded_ = system::is_host_crowded(*launcher);
  if (launcher->rank() != 0) check_agreement(agreed, launcher->fetch(0, "settings"));

  fabric.emplace(settings, *launcher);
  if (settings.report_start) report_start(*launcher, *fabric);
  protocols::EngineOptions options = engine_options(settings, *launcher, *fabric);
  if (settings.check) {
    check = std::make_unique<Check>(handles, launcher->rank());
    options.observers.push_back(check.get());
  }
  if (settings.trace) {
    timeline = std::make_unique<Timeline>(*settings.trace, handles, *launcher);
    options.observers.push_back(timeline.get());
  }
  engine.emplace(std::move(options));
  hang_watch_ = HangWatch(settings.report_hang, mpiexec_deadline());
  make_predefined_communicators();

  thread_level = level;
  main_thread = std::this_thread::get_id();
  lock.set_in_use(level == MPI_THREAD_MULTIPLE);
  yields_at_once_ = is_crowded_ || std::ranges::any_of(fabric->transports(), &protocols::Transport::needs_a_processor);
  rounds_before_relaxing_ = yields_at_once_ ? 1 : lock.is_in_use() ? 16 : 256;
  for (std::size_t index = 0; index < plain_sizes.size() && !lock.is_in_use(); ++index) {
    const auto* type = handles.find<Datatype>(
        reinterpret_cast<MPI_Datatype>(reinterpret_cast<std::uintptr_t>(MPI_DATATYPE_NULL) + index));
    if (type && type->is_dense) plain_sizes[index] = static_cast<std::uint8_t>(type->size);
  }
  stage = Stage::running;
}

void Process::make_predefined_communicators() {
  const auto predefine = [&](MPI_Comm handle, const char* name, ContextNumber context, int first, int size) {
    std::vector<Member> members;
    members.reserve(size);
    for (int rank = first; rank < first + size; ++rank) members.push_back({PeerId{rank}, context});
    Communicator& communicator = handles.predefine(handle, make<Communicator>(contexts, context));
    communicator.set_members(std::move(members), launcher->rank() - first);
    communicator.name = name;
    return &communicator;
  };
  world = predefine(MPI_COMM_WORLD, "MPI_COMM_WORLD", ContextNumber::world, 0, launcher->size());
  self = predefine(MPI_COMM_SELF, "MPI_COMM_SELF", ContextNumber::self, launcher->rank(), 1);
}

}  // namespace verbatim::runtime
