// The calls of bindings.hpp that are no part of another file's job, and Fortran's special addresses.
#include "lib/api/bindings.hpp"

#include "lib/api/files.hpp"
#include "lib/api/windows.hpp"
#include "lib/runtime/collective.hpp"

// They lie here, and not in the Fortran library, since C can ask for two of them.
[[gnu::visibility("default")]] alignas(64) struct verbatim_sentinels verbatim_sentinels_;

namespace verbatim::api {

int verbatim_raise(const char* function, int owner, int error_class, const char* message) {
  return enter<When::any_time>(function, objects::handle_of<MPI_Comm>(owner), [&] {
    objects::Object* object = process().handles.find<Window>(objects::handle_of<MPI_Win>(owner));
    if (!object) object = process().handles.find<File>(objects::handle_of<MPI_File>(owner));
    on_behalf_of(object, [&] { fail(error_class, message); });
  });
}

int verbatim_bare_code(int code) {
  const runtime::Lock::Guard guard(process().lock);
  return code < MPI_ERR_LASTCODE ? process().error_codes.class_of(code).value_or(code) : code;
}

int verbatim_count_peers(MPI_Comm comm, Peers peers) {
  const runtime::Lock::Guard guard(process().lock);
  const auto* communicator = process().handles.find<Communicator>(comm);
  if (!communicator) return 0;
  if (peers == Peers::all) return communicator->targets(objects::Space::collective).size();
  const auto& topology = communicator->topology;
  if (!topology) return 0;
  return static_cast<int>(peers == Peers::sources ? topology->sources.size() : topology->destinations.size());
}

void verbatim_surround(MPI_Request request, std::function<void()> before, std::function<void()> after) {
  const runtime::Lock::Guard guard(process().lock);
  auto& task = dynamic_cast<runtime::CollectiveTask&>(*process().handles.find<runtime::Request>(request));
  task.copies.push_back({std::move(before), std::move(after)});
}

}  // namespace verbatim::api
