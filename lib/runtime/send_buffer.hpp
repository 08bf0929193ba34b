// Memory that the program has attached for buffered sends.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>

#include "lib/runtime/endpoint.hpp"
#include "protocols/engine.hpp"

namespace verbatim::runtime {

class SendBuffer {
 public:
  /// With `MPI_BUFFER_AUTOMATIC` as the address, each message gets memory of its own.
  SendBuffer(void* address, std::size_t size) : address_(address), size_(size) {}

  void* address() const { return address_; }
  std::size_t size() const { return size_; }

  /// Copies the message and starts sending the copy. Returns false if there is no room.
  bool try_send(protocols::Engine& engine, const Endpoint& to);

  /// How many messages it has been given.
  std::uint64_t messages() const { return messages_; }
  /// Whether that many of its first messages have left it.
  bool has_sent(std::uint64_t messages);

 private:
  struct Copy {
    std::uint64_t number = 0;
    std::size_t offset = 0;
    std::size_t size = 0;
    protocols::Bytes automatic;
    protocols::Send send;
  };
  void reclaim();

  void* address_;
  std::size_t size_;
  std::list<Copy> copies_;  ///< By rising offset.
  std::uint64_t messages_ = 0;
  std::size_t copies_at_next_reclaim_ = 0;
};

}  // namespace verbatim::runtime
