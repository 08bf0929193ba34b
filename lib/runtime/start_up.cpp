#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "lib/objects/datatype.hpp"
#include "lib/objects/op.hpp"
#include "lib/runtime/messages.hpp"
#include "lib/runtime/process.hpp"
#include "lib/runtime/start_report.hpp"
#include "lib/system/crash.hpp"
#include "lib/system/descriptor.hpp"
#include "lib/system/errors.hpp"

namespace verbatim::runtime {

using namespace objects;

Process::Process() {
  predefine_datatypes(handles);
  predefine_ops(handles);
  handles.predefine(MPI_GROUP_EMPTY, make<Group>(std::vector<PeerId>{}));
  handles.predefine(MPI_INFO_ENV, make<Info>());
  handles.predefine(MPI_ERRORS_ARE_FATAL, make<Errhandler>(true));
  handles.predefine(MPI_ERRORS_ABORT, make<Errhandler>(true));
  handles.predefine(MPI_ERRORS_RETURN, make<Errhandler>(false));
  requests.finished_send = handles.give(*make<FinishedSend>());
}

Process::~Process() = default;

system::Settings Process::coming_settings() const {
  system::Settings coming = system::Settings::from_environment();
  for (const auto& [setting, text] : written_settings) setting->assign(coming, text);
  return coming;
}

void Process::open_world(int level) {
  open(level);
  world_thread_level = level;
  main_thread = std::this_thread::get_id();
  handles.predefine<Communicator>(MPI_COMM_WORLD, world);
  handles.predefine<Communicator>(MPI_COMM_SELF, self);
  world_stage = Stage::running;
}

void Process::open_session(int level) {
  // Another thread is in MPI_Finalize, which has yet to learn whether the job goes on.
  while (is_leaving_) lock.without([] { std::this_thread::sleep_for(std::chrono::milliseconds(1)); });
  open(level);
  ++open_sessions_;
  has_opened_session_ = true;
}

void Process::open(int level) {
  if (stage == Stage::running) {
    thread_level = std::max<int>(thread_level, level);
    return;
  }
  thread_level = level;
  if (!job) start_job();
  for (std::size_t index = 0; index < plain_sizes.size(); ++index) {
    const auto* type = handles.find<Datatype>(
        reinterpret_cast<MPI_Datatype>(reinterpret_cast<std::uintptr_t>(MPI_DATATYPE_NULL) + index));
    if (type && type->is_dense) plain_sizes[index] = static_cast<std::uint8_t>(type->size);
  }
  stage = Stage::running;
}

void Process::start_job() {
  const system::StandardStreamGuard guard;
  if (!launcher) {
    lock.allow_bias();
    starter_ = getpid();
    main_thread = std::this_thread::get_id();
    settings = coming_settings();
    launcher = system::Launcher::connect(settings);
    system::trace_crashes(text_of("rank ", launcher->rank(), " on ", system::host_name()));
    make_predefined_communicators();
  } else if (!launcher->resume()) {
    fail(MPI_ERR_OTHER,
         "the launcher hung up at MPI_Finalize; open a session before MPI_Finalize, or start the job with Verbatim's "
         "mpiexec");
  }
  has_left_launcher_ = false;
  job.emplace(settings, *launcher, handles);
  if (settings.report_start) report_start(*launcher, job->fabric);
  progress.begin();
  if (!settings.background || launcher->size() == 1) return;
  prepare_for_forks();
  try {
    background = std::make_unique<Background>(*this);
  } catch (const std::system_error& error) {
    system::warn(text_of("rank ", launcher->rank(), " makes progress only inside MPI, since it cannot start a thread: ",
                         error.what(), "; see ulimit -s and -u, or set VERBATIM_BACKGROUND=0 to silence this"));
  }
}

/// A child has no background thread. It must not find the lock held by one, or try to stop it.
void Process::prepare_for_forks() {
  static Process* forking = nullptr;
  static Lock::Holder* holder = nullptr;
  if (std::exchange(forking, this)) return;
  const auto in_child = [] {
    forking->lock.forget_other_threads();
    std::ignore = forking->background.release();
    forking->lock.release(*holder);
  };
  pthread_atfork([] { holder = &forking->lock.acquire(); }, [] { forking->lock.release(*holder); }, in_child);
}

void Process::make_predefined_communicators() {
  const auto make_lasting = [&](const char* name, ContextNumber context, int first, int size) {
    std::vector<PeerId> peers(size);
    for (int rank = 0; rank < size; ++rank) peers[rank] = PeerId{first + rank};
    const auto communicator = make<Communicator>(contexts, context);
    communicator->retain();
    communicator->set_members({std::move(peers), {context}}, launcher->rank() - first);
    communicator->name = name;
    return communicator.get();
  };
  world = make_lasting("MPI_COMM_WORLD", ContextNumber::world, 0, launcher->size());
  self = make_lasting("MPI_COMM_SELF", ContextNumber::self, launcher->rank(), 1);
}

}  // namespace verbatim::runtime
