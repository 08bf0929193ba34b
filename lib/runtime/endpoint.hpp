#pragma once

#include "lib/objects/communicator.hpp"
#include "lib/objects/datatype.hpp"
#include "lib/objects/error.hpp"
#include "protocols/tagged/operations.hpp"

namespace verbatim::runtime {

/// The arguments of a send or a receive, checked and translated.
struct Endpoint {
  datatype::Buffer buffer;
  protocols::Selector selector;
  bool is_null;  ///< The other rank is `MPI_PROC_NULL`.
  objects::Datatype* type;
  objects::Communicator* communicator;

  /// The type if the buffer uses its layout, which must then outlive the operation.
  objects::Datatype* type_to_hold() const { return buffer.is_contiguous() ? nullptr : type; }

  protocols::Bytes make_room_for_copy() const {
    return objects::with_memory_for("a copy of the message",
                                    [&] { return std::make_unique_for_overwrite<std::byte[]>(buffer.size()); });
  }

  void prepare(protocols::Send& send) const {
    send.selector = selector;
    send.buffer = buffer;
    send.description = type;
    send.source_rank = communicator->rank();
  }
};

}  // namespace verbatim::runtime
