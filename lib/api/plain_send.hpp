// The shortest way from a send to the wire, for the commonest kind: a few elements of a predefined type, from the
// thread that has the lock's bias. Whatever it declines, bad arguments included, takes the ordinary way.
#pragma once

#include <cstdint>

#include "lib/api/arguments.hpp"

namespace verbatim::api {

/// Whether the address means something else.
inline bool is_special_in_c(const void* buf) { return buf == nullptr || buf == MPI_IN_PLACE; }

template <bool is_special(const void*)>
[[gnu::always_inline]] inline bool try_plain_send_locked(const void* buf, int count, MPI_Datatype datatype, int dest,
                                                         int tag, MPI_Comm comm) noexcept {
  const std::size_t size = process().plain_size_of(datatype);
  if (!is_plain(size) || tag < 0) [[unlikely]]
    return false;
  const auto* communicator = process().handles.find<objects::Communicator>(comm);
  if (!communicator) [[unlikely]]
    return false;
  const objects::Team team = communicator->targets(objects::Space::point_to_point);
  if (static_cast<unsigned>(dest) >= static_cast<unsigned>(team.size())) [[unlikely]]
    return false;
  if (is_special(buf)) [[unlikely]]
    return false;
  // A negative count makes a size that is too large for a short message.
  const datatype::Buffer buffer(buf, size * static_cast<unsigned>(count));
  try {
    return process().engine().try_send_short(team.to(dest, tag), team.rank, buffer);
  } catch (...) {
    handle_exception("a send", MPI_COMM_NULL);
    return false;
  }
}

[[gnu::always_inline]] inline bool try_plain_send(const void* buf, int count, MPI_Datatype datatype, int dest, int tag,
                                                  MPI_Comm comm) noexcept {
  return process().lock.try_briefly([&]() __attribute__((always_inline)) {
    return try_plain_send_locked<is_special_in_c>(buf, count, datatype, dest, tag, comm);
  });
}

}  // namespace verbatim::api
