// Memory that the program has attached for buffered sends.
//
// The standard models it as a circular queue, and whatever fits that model must succeed. Messages may leave sooner here
// than in the model, and the gaps then lie elsewhere. So a message is accepted whenever enough bytes are free, and if
// they are not in one piece, its copy goes to the heap.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <optional>
#include <vector>

#include "lib/runtime/endpoint.hpp"
#include "lib/runtime/job.hpp"

namespace verbatim::runtime {

class SendBuffer {
 public:
  /// With `MPI_BUFFER_AUTOMATIC` as the address, each message gets memory of its own. So it does if the buffer is on
  /// a GPU, which then only sets the limit.
  SendBuffer(void* address, std::size_t size, datatype::MemoryKind kind)
      : address_(address), size_(size), kind_(kind) {}

  void* address() const { return address_; }
  std::size_t size() const { return size_; }

  /// Copies the message and starts sending the copy. Returns false if there is no room.
  bool try_send(Job& job, const Endpoint& to);

  /// How many messages it has been given.
  std::uint64_t messages() const { return messages_; }
  /// Whether that many of its first messages have left it.
  bool has_sent(std::uint64_t messages) const;

  /// They are woken whenever a message has left.
  std::vector<protocols::Waiter*> waiters;

 private:
  struct Copy final : protocols::Waiter {
    void wake() override;

    SendBuffer* buffer = nullptr;
    protocols::Worker* worker = nullptr;
    std::list<Copy>::iterator place;
    std::uint64_t number = 0;
    std::optional<std::size_t> offset;  ///< Empty if it is on the heap.
    std::size_t size = 0;
    protocols::Bytes heap;
    protocols::Send send;
  };
  std::optional<std::size_t> find_gap(std::size_t size) const;

  void* address_;
  std::size_t size_;
  datatype::MemoryKind kind_;
  std::size_t used_ = 0;
  std::list<Copy> queued_;  ///< Oldest first, which is their order round the buffer.
  std::list<Copy> on_heap_;
  std::list<Copy> spares_;
  std::uint64_t messages_ = 0;
};

}  // namespace verbatim::runtime
