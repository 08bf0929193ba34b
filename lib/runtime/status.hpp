// The fields of an `MPI_Status` that are the library's own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "include/mpi.h"
#include "protocols/tagged/operations.hpp"

namespace verbatim::runtime {

inline std::size_t bytes_in(const MPI_Status& status) {
  std::uint64_t bytes = 0;
  std::memcpy(&bytes, status.MPI_internal, sizeof bytes);
  return bytes;
}
inline void set_bytes(MPI_Status& status, std::uint64_t bytes) {
  std::memcpy(status.MPI_internal, &bytes, sizeof bytes);
}

inline bool is_cancelled(const MPI_Status& status) { return status.MPI_internal[2] != 0; }
inline void set_cancelled(MPI_Status& status, bool cancelled) { status.MPI_internal[2] = cancelled; }

inline constexpr protocols::MessageInfo no_message{MPI_ANY_SOURCE, MPI_ANY_TAG, 0};
inline constexpr protocols::MessageInfo message_from_null{MPI_PROC_NULL, MPI_ANY_TAG, 0};

/// Leaves `MPI_ERROR` alone, as the standard asks of most calls. `status` may be `MPI_STATUS_IGNORE`.
inline void fill(MPI_Status* status, const protocols::MessageInfo& message, bool cancelled = false) {
  if (!status) return;
  status->MPI_SOURCE = message.source_rank;
  status->MPI_TAG = message.tag;
  set_bytes(*status, message.size);
  set_cancelled(*status, cancelled);
}

}  // namespace verbatim::runtime
