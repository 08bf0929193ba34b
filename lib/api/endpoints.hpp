// Checks and translates the arguments that say what is sent or received, and to or from whom.
#pragma once

#include "lib/api/arguments.hpp"
#include "lib/runtime/endpoint.hpp"

namespace verbatim::api {

using runtime::Endpoint;

static_assert(protocols::any_tag == MPI_ANY_TAG);

/// An empty message needs no type, and programs do pass none.
[[gnu::always_inline]] inline Datatype& message_type(MPI_Datatype datatype, MPI_Count count) {
  auto* type = process().handles.find<Datatype>(datatype);
  if (type && type->is_committed) [[likely]]
    return *type;
  return committed_type(count == 0 && datatype == MPI_DATATYPE_NULL ? MPI_BYTE : datatype);
}

[[gnu::always_inline]] inline Endpoint destination(const void* buf, MPI_Count count, MPI_Datatype datatype, int dest,
                                                   int tag, MPI_Comm comm) {
  Communicator& communicator = communicator_of(comm);
  Datatype& type = message_type(datatype, count);
  const datatype::Buffer buffer = buffer_of(buf, count, type);
  check_tag(tag);
  if (dest == MPI_PROC_NULL) [[unlikely]]
    return {buffer, {}, true, &type, &communicator};
  const objects::Team team = communicator.targets(objects::Space::point_to_point);
  check_rank(dest, team.size(), "dest");
  return {buffer, team.to(dest, tag), false, &type, &communicator};
}

/// Means nothing for `MPI_PROC_NULL`.
[[gnu::always_inline]] inline protocols::Selector source_selector(const Communicator& communicator, int source,
                                                                  int tag) {
  if (tag != MPI_ANY_TAG) check_tag(tag);
  const objects::Team team = communicator.targets(objects::Space::point_to_point);
  protocols::Selector selector = team.from_any(tag);
  if (source != MPI_ANY_SOURCE && source != MPI_PROC_NULL) {
    check_rank(source, team.size(), "source");
    selector.peer = team.peers[source];
  }
  return selector;
}

[[gnu::always_inline]] inline Endpoint origin(void* buf, MPI_Count count, MPI_Datatype datatype, int source, int tag,
                                              MPI_Comm comm) {
  Communicator& communicator = communicator_of(comm);
  Datatype& type = message_type(datatype, count);
  return {buffer_of(buf, count, type), source_selector(communicator, source, tag), source == MPI_PROC_NULL, &type,
          &communicator};
}

}  // namespace verbatim::api
