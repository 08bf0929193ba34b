// The shortest way from a send to the wire, for the commonest kind: a few elements of a predefined type, without
// threads. Whatever it declines, bad arguments included, takes the ordinary way.
#pragma once

#include <cstdint>

#include "lib/api/entry.hpp"

namespace verbatim::api {

[[gnu::always_inline]] inline bool try_plain_send(const void* buf, int count, MPI_Datatype datatype, int dest, int tag,
                                                  MPI_Comm comm) noexcept {
  const auto& sizes = process().plain_sizes;
  const std::uintptr_t index =
      reinterpret_cast<std::uintptr_t>(datatype) - reinterpret_cast<std::uintptr_t>(MPI_DATATYPE_NULL);
  if (index >= sizes.size() || sizes[index] == 0 || tag < 0) return false;
  const auto* communicator = process().handles.find<objects::Communicator>(comm);
  if (!communicator) return false;
  const objects::Team team = communicator->targets(objects::Space::point_to_point);
  if (static_cast<unsigned>(dest) >= static_cast<unsigned>(team.size())) return false;
  if (buf == nullptr || buf == MPI_IN_PLACE) return false;
  // A negative count makes a size that is too large for a short message.
  const datatype::Buffer buffer(buf, std::size_t{sizes[index]} * static_cast<unsigned>(count));
  try {
    return process().engine->try_send_short(team.to(dest, tag), team.rank, buffer);
  } catch (...) {
    return handle_exception("a send", MPI_COMM_NULL) != MPI_SUCCESS;
  }
}

}  // namespace verbatim::api
