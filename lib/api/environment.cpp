// Starting and ending, threads, versions, memory and timers.
#include <sys/mman.h>

#include <cstdlib>
#include <ctime>

#include "lib/api/arguments.hpp"
#include "lib/api/info.hpp"
#include "lib/system/clock.hpp"
#include "lib/system/text.hpp"

namespace verbatim::api {
namespace {

using runtime::Stage;

void init_thread(int* argc, char*** argv, int required, int* provided) {
  if (process().world_stage != Stage::not_started)
    fail(MPI_ERR_OTHER, "MPI has been initialised before, and that can be done only once");
  // The least level that is at least the one asked for, or else the highest.
  int level = MPI_THREAD_MULTIPLE;
  for (const int lower : {MPI_THREAD_SERIALIZED, MPI_THREAD_FUNNELED, MPI_THREAD_SINGLE}) {
    if (required <= lower) level = lower;
  }
  at(provided, "provided") = level;
  process().open_world(level);
  objects::Hints& environment = lookup<objects::Info>(MPI_INFO_ENV, "info").hints;
  environment = describe_environment(argc ? *argc : 0, argv ? *argv : nullptr);
  // Not known before now, and `MPI_Info_create_env` should give the same answer at any time.
  environment.set("maxprocs", std::to_string(process().launcher->size()));
}

void init(int* argc, char*** argv) {
  int provided = 0;
  init_thread(argc, argv, MPI_THREAD_SINGLE, &provided);
}

void finalize() {
  if (process().world_stage == Stage::not_started && process().stage == Stage::running)
    fail(MPI_ERR_OTHER, "MPI_Init has not been called; close a session with MPI_Session_finalize");
  if (process().world_stage != Stage::running) fail_not_running();
  process().current_call = "MPI_Finalize";
  process().close_world();
}

void abort_job(MPI_Comm /*comm*/, int errorcode) {
  // An exit status has eight bits, and a failure must not pass for success.
  const int status = errorcode != 0 && errorcode % 256 == 0 ? 1 : errorcode & 255;
  process().abort(status, objects::text_of("MPI_Abort was called with code ", errorcode));
}

void initialized(int* flag) { at(flag, "flag") = process().world_stage != Stage::not_started; }
void finalized(int* flag) { at(flag, "flag") = process().world_stage == Stage::finished; }
void query_thread(int* provided) {
  at(provided, "provided") =
      process().world_stage == Stage::not_started ? process().thread_level.load() : process().world_thread_level;
}
void is_thread_main(int* flag) { at(flag, "flag") = process().main_thread == std::this_thread::get_id(); }

void get_version(int* version, int* subversion) {
  at(version, "version") = MPI_VERSION;
  at(subversion, "subversion") = MPI_SUBVERSION;
}

void get_library_version(char* version, int* resultlen) {
  at(resultlen, "resultlen") =
      store_text(version, MPI_MAX_LIBRARY_VERSION_STRING, "Verbatim " VERBATIM_VERSION, "version");
}

void get_processor_name(char* name, int* resultlen) {
  at(resultlen, "resultlen") = store_text(name, MPI_MAX_PROCESSOR_NAME, system::host_name(), "name");
}

void get_hw_resource_info(MPI_Info* hw_info) {
  objects::Hints hints;
  hints.set("mpi_shared_memory", "true");
  give_info(std::move(hints), hw_info);
}

/// Large blocks lie on huge pages, which are far cheaper to register and to copy through the kernel.
void alloc_mem(MPI_Aint size, MPI_Info info, void* baseptr) {
  if (size < 0) fail(MPI_ERR_ARG, "size is ", size, ", and must not be negative");
  constexpr std::size_t huge_page = 2 << 20;
  const bool is_large = static_cast<std::size_t>(size) >= huge_page;
  const std::size_t alignment = std::max<std::size_t>(is_large ? huge_page : 64, minimum_alignment(hints_of(info)));
  void*& base = at(static_cast<void**>(baseptr), "baseptr");
  if (posix_memalign(&base, alignment, size) != 0) fail(MPI_ERR_NO_MEM, "there is no memory for ", size, " bytes");
  if (is_large) madvise(base, size, MADV_HUGEPAGE);
}

}  // namespace

VERBATIM_EXPORT_ANY_TIME(Init, 2, init)
VERBATIM_EXPORT_ANY_TIME(Init_thread, 4, init_thread)
VERBATIM_EXPORT_ANY_TIME(Finalize, 0, finalize)
VERBATIM_EXPORT_ANY_TIME(Abort, 2, abort_job)
VERBATIM_EXPORT_UNLOCKED(Initialized, 1, initialized)
VERBATIM_EXPORT_UNLOCKED(Finalized, 1, finalized)
VERBATIM_EXPORT_UNLOCKED(Query_thread, 1, query_thread)
VERBATIM_EXPORT_UNLOCKED(Is_thread_main, 1, is_thread_main)
VERBATIM_EXPORT_UNLOCKED(Get_version, 2, get_version)
VERBATIM_EXPORT_UNLOCKED(Get_library_version, 2, get_library_version)
VERBATIM_EXPORT_ANY_TIME(Get_processor_name, 2, get_processor_name)
VERBATIM_EXPORT_ANY_TIME(Get_hw_resource_info, 1, get_hw_resource_info)
VERBATIM_EXPORT(Alloc_mem, 3, alloc_mem)
VERBATIM_EXPORT_ANY_TIME(Free_mem, 1, std::free)

VERBATIM_DEFINE(double, Wtime)() { return static_cast<double>(system::now_nanoseconds()) * 1e-9; }

VERBATIM_DEFINE(double, Wtick)() {
  timespec resolution{};
  clock_getres(CLOCK_MONOTONIC, &resolution);
  return static_cast<double>(resolution.tv_sec) + static_cast<double>(resolution.tv_nsec) * 1e-9;
}

/// The standard leaves this to profilers, and has the library ignore it.
VERBATIM_DEFINE(int, Pcontrol)(const int /*level*/, ...) { return MPI_SUCCESS; }

}  // namespace verbatim::api
