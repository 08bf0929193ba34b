#include "lib/api/communicators.hpp"

#include <algorithm>
#include <cstring>

#include "lib/api/buffers.hpp"
#include "lib/api/info.hpp"
#include "lib/api/sessions.hpp"
#include "lib/runtime/aggregation.hpp"
#include "lib/runtime/counters.hpp"
#include "lib/system/text.hpp"

namespace verbatim::api {
namespace {

using objects::PeerId;

Communicator& intercommunicator_of(MPI_Comm comm) {
  Communicator& communicator = communicator_of(comm);
  if (!communicator.is_inter()) fail(MPI_ERR_COMM, "comm is not an intercommunicator");
  return communicator;
}

// Queries

void size(MPI_Comm comm, int* size) { at(size, "size") = communicator_of(comm).size(); }
void rank(MPI_Comm comm, int* rank) { at(rank, "rank") = communicator_of(comm).rank(); }
void test_inter(MPI_Comm comm, int* flag) { at(flag, "flag") = communicator_of(comm).is_inter(); }
void remote_size(MPI_Comm comm, int* size) { at(size, "size") = intercommunicator_of(comm).remote_group().size(); }
void get_parent(MPI_Comm* parent) { at(parent, "parent") = MPI_COMM_NULL; }

void give_group(Group& group, MPI_Group* handle) {
  MPI_Group& given = at(handle, "group");
  given = process().handles.give(group);
}
void local_group(MPI_Comm comm, MPI_Group* group) { give_group(communicator_of(comm).local_group(), group); }
void remote_group(MPI_Comm comm, MPI_Group* group) { give_group(intercommunicator_of(comm).remote_group(), group); }

void compare(MPI_Comm comm1, MPI_Comm comm2, int* result) {
  Communicator& first = communicator_of(comm1);
  Communicator& second = communicator_of(comm2);
  // The results are numbered from the most alike to the least.
  const int groups =
      std::max(first.local_group().compare(second.local_group()), first.remote_group().compare(second.remote_group()));
  at(result, "result") = &first == &second ? MPI_IDENT : std::max(groups, MPI_CONGRUENT);
}

void set_name(MPI_Comm comm, const char* name) { communicator_of(comm).name = object_name(name, "comm_name"); }

void get_name(MPI_Comm comm, char* name, int* length) {
  const std::string_view text = comm == MPI_COMM_NULL ? std::string_view("MPI_COMM_NULL") : communicator_of(comm).name;
  at(length, "resultlen") = store_text(name, MPI_MAX_OBJECT_NAME, text, "comm_name");
}

// Hints

constexpr std::array<std::string_view, 5> assertions{"mpi_assert_no_any_tag", "mpi_assert_no_any_source",
                                                     "mpi_assert_exact_length", "mpi_assert_allow_overtaking",
                                                     "mpi_assert_strict_persistent_collective_ordering"};
constexpr std::string_view counters_hint = "verbatim_counters";

/// Keeps the hints that are known.
void apply_hints(Communicator& communicator, const objects::Hints& hints) {
  for (const auto& [key, text] : hints.entries()) {
    const std::string value = system::lower_case(system::trim(text));
    const bool is_known = key == counters_hint || std::ranges::count(assertions, key) > 0;
    const bool is_good = is_known ? value == "true" || value == "false" : runtime::check_aggregation_hint(key, value);
    if (is_good) communicator.hints.set(key, value);
  }
}

void set_info(MPI_Comm comm, MPI_Info info) { apply_hints(communicator_of(comm), hints_of(info)); }

void get_info(MPI_Comm comm, MPI_Info* info_used) {
  objects::Hints hints = communicator_of(comm).hints;
  MPI_Info& handle = at(info_used, "info_used");
  for (const std::string_view key : assertions) {
    if (!hints.get(key)) hints.set(key, "false");
  }
  const Ref<Session>& session = communicator_of(comm).session;
  hints.set("mpi_memory_alloc_kinds", session ? session->memory_kinds : memory_kinds());
  if (const std::string* wanted = hints.get(counters_hint); wanted && *wanted == "true") {
    runtime::add_counters(*process().job, hints);
  }
  handle = process().handles.give(*objects::make<objects::Info>(std::move(hints)));
}

// Making and freeing. The new handle is set first, so that it is null after any error.

/// These calls are collectives too.
void check_order(const Communicator& parent, const char* function) {
  if (runtime::Check* check = process().job->check.get()) {
    runtime::CollectiveSignature signature{};
    signature.set_function(function);
    check->compare(process().engine(), parent, signature);
  }
}

Ref<runtime::Duplication> start_duplication(MPI_Comm comm, MPI_Info info) {
  const objects::Hints& hints = hints_of(info);
  check_order(communicator_of(comm), "MPI_Comm_dup");
  auto task = objects::make<runtime::Duplication>(process(), communicator_of(comm));
  apply_hints(*task->copy, hints);
  task->start(process());
  return task;
}

void idup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm* newcomm, MPI_Request* request) {
  at(newcomm, "newcomm") = MPI_COMM_NULL;
  at(request, "request");
  const auto task = start_duplication(comm, info);
  *newcomm = give(task->copy);
  *request = process().handles.give(*task);
}

void dup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm* newcomm) {
  at(newcomm, "newcomm") = MPI_COMM_NULL;
  const auto task = start_duplication(comm, info);
  process().progress.wait_until([&] { return task->is_done(); });
  task->report(MPI_STATUS_IGNORE);
  *newcomm = give(task->copy);
}

void idup(MPI_Comm comm, MPI_Comm* newcomm, MPI_Request* request) {
  idup_with_info(comm, MPI_INFO_NULL, newcomm, request);
}
void dup(MPI_Comm comm, MPI_Comm* newcomm) { dup_with_info(comm, MPI_INFO_NULL, newcomm); }

void split(MPI_Comm comm, int color, int key, MPI_Comm* newcomm) {
  at(newcomm, "newcomm") = MPI_COMM_NULL;
  Communicator& parent = communicator_of(comm);
  if (color < 0 && color != MPI_UNDEFINED)
    fail(MPI_ERR_ARG, "color is ", color, ", and must be MPI_UNDEFINED or at least 0");
  check_order(parent, "MPI_Comm_split");
  *newcomm = give(runtime::split(process(), parent, color, key));
}

/// Each rank is in the set that it names, if that exists, and the set's first member tells it from others.
int color_of_process_set(const Communicator& parent, std::string_view name) {
  const auto members = parent.session ? process_set(name) : std::nullopt;
  return members ? static_cast<int>(members->front()) : MPI_UNDEFINED;
}

/// The host is the only hardware resource by which ranks are told apart.
void split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm* newcomm) {
  at(newcomm, "newcomm") = MPI_COMM_NULL;
  if (const std::string* name = hints_of(info).get("mpi_pset_name"); name && type == MPI_COMM_TYPE_RESOURCE_GUIDED) {
    return split(comm, color_of_process_set(communicator_of(comm), *name), key, newcomm);
  }
  const int host = process().launcher->host_of(process().launcher->rank());
  const std::string* resource = hints_of(info).get("mpi_hw_resource_type");
  bool by_host = false;
  switch (type) {
    case MPI_UNDEFINED: break;
    case MPI_COMM_TYPE_SHARED: by_host = true; break;
    case MPI_COMM_TYPE_HW_GUIDED:
    case MPI_COMM_TYPE_RESOURCE_GUIDED: by_host = resource && *resource == "mpi_shared_memory"; break;
    case MPI_COMM_TYPE_HW_UNGUIDED:
      // The result must be a strict subset.
      by_host = std::ranges::any_of(communicator_of(comm).local_group().peers(),
                                    [&](PeerId peer) { return process().job->directory.locality(peer).host != host; });
      if (by_host && info != MPI_INFO_NULL)
        lookup<objects::Info>(info, "info").hints.set("mpi_hw_resource_type", "mpi_shared_memory");
      break;
    default: fail(MPI_ERR_ARG, "split_type is ", type, ", which is not one of the MPI_COMM_TYPE_ values");
  }
  split(comm, by_host ? host : MPI_UNDEFINED, key, newcomm);
}

const Group& subgroup_of(Communicator& parent, MPI_Group handle) {
  const Group& group = lookup<Group>(handle, "group");
  if (!std::ranges::all_of(group.peers(), [&](PeerId peer) { return parent.local_group().contains(peer); })) {
    fail(MPI_ERR_GROUP, "group has a member that is not in comm");
  }
  return group;
}

void create(MPI_Comm comm, MPI_Group handle, MPI_Comm* newcomm) {
  at(newcomm, "newcomm") = MPI_COMM_NULL;
  Communicator& parent = communicator_of(comm);
  const Group& group = subgroup_of(parent, handle);
  const int rank = group.rank_of(PeerId{process().world->rank()});
  if (rank == MPI_UNDEFINED) return split(comm, MPI_UNDEFINED, 0, newcomm);
  // Ranks may pass different groups if those are disjoint, so a group's first member names it.
  split(comm, parent.is_inter() ? 0 : static_cast<int>(group.peers().front()), rank, newcomm);
}

void create_group(MPI_Comm comm, MPI_Group handle, int tag, MPI_Comm* newcomm) {
  at(newcomm, "newcomm") = MPI_COMM_NULL;
  Communicator& parent = intracommunicator_of(comm);
  const Group& group = subgroup_of(parent, handle);
  check_tag(tag);
  if (group.contains(PeerId{process().world->rank()})) *newcomm = give(create_among(process(), parent, group, tag));
}

void intercomm_create(MPI_Comm local_comm, int local_leader, MPI_Comm peer_comm, int remote_leader, int tag,
                      MPI_Comm* newintercomm) {
  at(newintercomm, "newintercomm") = MPI_COMM_NULL;
  Communicator& local = intracommunicator_of(local_comm);
  check_rank(local_leader, local.size(), "local_leader");
  Communicator* bridge = nullptr;
  if (local.rank() == local_leader) {
    bridge = &lookup<Communicator>(peer_comm, "peer_comm");
    check_rank(remote_leader, bridge->targets(objects::Space::bridging).size(), "remote_leader");
    check_tag(tag);
  }
  *newintercomm = give(join_sides(process(), local, local_leader, bridge, remote_leader, tag));
}

/// The same on every rank. Threads that make communicators at once are told apart by it.
int tag_for(const char* stringtag) {
  const std::string_view text(stringtag, strnlen(&at(stringtag, "stringtag"), MPI_MAX_STRINGTAG_LEN));
  if (text.size() == MPI_MAX_STRINGTAG_LEN)
    fail(MPI_ERR_ARG, "stringtag must have fewer than ", MPI_MAX_STRINGTAG_LEN, " characters");
  return static_cast<int>(std::hash<std::string_view>{}(text) % INT_MAX);
}

/// For the constructors without a parent, whose errors go to the handler that the new communicator is to have.
void create_with_handler(MPI_Info info, MPI_Errhandler errhandler, MPI_Comm* newcomm, auto make) {
  const Ref<objects::Errhandler> handler = errhandler_for(Communicator::kind, errhandler);
  try {
    at(newcomm, "the new communicator") = MPI_COMM_NULL;
    const objects::Hints& hints = hints_of(info);
    const runtime::NewCommunicator made = make();
    if (!made) return;
    made->errhandler = handler;
    apply_hints(*made, hints);
    *newcomm = give(made);
  } catch (objects::Error& error) {
    const auto stand_in = objects::make<Communicator>(process().contexts, objects::ContextNumber::none);
    stand_in->errhandler = handler;
    error.owner = stand_in.get();
    throw;
  }
}

runtime::NewCommunicator create_within_job(const Group& group, int tag) {
  if (group.size() == 0) return {};
  if (!group.contains(PeerId{process().world->rank()}))
    fail(MPI_ERR_GROUP, "the caller is not in the group; only its members make this call");
  if (group.session && !group.session->is_open())
    fail(MPI_ERR_GROUP, "the group's session has been finalized; get a group from one that is open");
  runtime::NewCommunicator made = create_among(process(), *process().world, group, tag);
  made->session = group.session;
  return made;
}

void create_from_group(MPI_Group group, const char* stringtag, MPI_Info info, MPI_Errhandler errhandler,
                       MPI_Comm* newcomm) {
  create_with_handler(info, errhandler, newcomm,
                      [&] { return create_within_job(lookup<Group>(group, "group"), tag_for(stringtag)); });
}

void intercomm_create_from_groups(MPI_Group local_group, int local_leader, MPI_Group remote_group, int remote_leader,
                                  const char* stringtag, MPI_Info info, MPI_Errhandler errhandler,
                                  MPI_Comm* newintercomm) {
  create_with_handler(info, errhandler, newintercomm, [&]() -> runtime::NewCommunicator {
    const Group& local = lookup<Group>(local_group, "local_group");
    const int tag = tag_for(stringtag);
    if (local.size() == 0 || remote_group == MPI_GROUP_EMPTY) return {};
    check_rank(local_leader, local.size(), "local_leader");
    int leader_in_world = 0;
    if (local.rank_of(PeerId{process().world->rank()}) == local_leader) {
      const Group& remote = lookup<Group>(remote_group, "remote_group");
      check_rank(remote_leader, remote.size(), "remote_leader");
      leader_in_world = static_cast<int>(remote.peers()[remote_leader]);
    }
    return join_sides(process(), *create_within_job(local, tag), local_leader, process().world, leader_in_world, tag);
  });
}

void intercomm_merge(MPI_Comm intercomm, int high, MPI_Comm* newintracomm) {
  at(newintracomm, "newintracomm") = MPI_COMM_NULL;
  Communicator& both = intercommunicator_of(intercomm);
  *newintracomm = give(merge_sides(process(), both, high != 0));
}

/// `finish` runs while the communicator is still whole.
void free_after(MPI_Comm* comm, auto finish) {
  // The handle is behind a pointer, where the entry point does not look for one.
  on_behalf_of(process().handles.find<Communicator>(at(comm, "comm")), [&] {
    auto& communicator = lookup_to_free<Communicator>(comm, "comm");
    communicator.attributes.clear(communicator);
    release_send_buffer(&communicator);
    finish(communicator);
    objects::Handles::take_back(communicator);
  });
  *comm = MPI_COMM_NULL;
}

void free_communicator(MPI_Comm* comm) {
  free_after(comm, [](Communicator& /*communicator*/) {});
}

void disconnect(MPI_Comm* comm) {
  free_after(comm, [](Communicator& communicator) { runtime::drain(process(), communicator); });
}

}  // namespace

VERBATIM_EXPORT(Comm_size, 2, size)
VERBATIM_EXPORT(Comm_rank, 2, rank)
VERBATIM_EXPORT(Comm_test_inter, 2, test_inter)
VERBATIM_EXPORT(Comm_remote_size, 2, remote_size)
VERBATIM_EXPORT(Comm_get_parent, 1, get_parent)
VERBATIM_EXPORT(Comm_group, 2, local_group)
VERBATIM_EXPORT(Comm_remote_group, 2, remote_group)
VERBATIM_EXPORT(Comm_compare, 3, compare)
VERBATIM_EXPORT(Comm_set_name, 2, set_name)
VERBATIM_EXPORT(Comm_get_name, 3, get_name)
VERBATIM_EXPORT(Comm_set_info, 2, set_info)
VERBATIM_EXPORT(Comm_get_info, 2, get_info)
VERBATIM_EXPORT(Comm_dup, 2, dup)
VERBATIM_EXPORT(Comm_dup_with_info, 3, dup_with_info)
VERBATIM_EXPORT(Comm_idup, 3, idup)
VERBATIM_EXPORT(Comm_idup_with_info, 4, idup_with_info)
VERBATIM_EXPORT(Comm_split, 4, split)
VERBATIM_EXPORT(Comm_split_type, 5, split_type)
VERBATIM_EXPORT(Comm_create, 3, create)
VERBATIM_EXPORT(Comm_create_group, 4, create_group)
VERBATIM_EXPORT(Comm_create_from_group, 5, create_from_group)
VERBATIM_EXPORT(Intercomm_create, 6, intercomm_create)
VERBATIM_EXPORT(Intercomm_create_from_groups, 8, intercomm_create_from_groups)
VERBATIM_EXPORT(Intercomm_merge, 3, intercomm_merge)
VERBATIM_EXPORT(Comm_free, 1, free_communicator)
VERBATIM_EXPORT(Comm_disconnect, 1, disconnect)

}  // namespace verbatim::api
