// One socket, with the bytes that wait to be sent on it and those that have come but are not used yet.
#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "lib/system/descriptor.hpp"
#include "protocols/worker/pool.hpp"
#include "protocols/worker/transport.hpp"

namespace verbatim::transport::tcp {

using protocols::Range;
using protocols::Token;

/// Never blocks. A socket's failure is thrown as `std::system_error`.
class Stream {
 public:
  explicit Stream(system::Descriptor socket);
  int descriptor() const { return socket_.get(); }

  /// Whether the kernel will take a packet of this size whole, so that it needs no more help from this process.
  bool has_room_for(std::size_t size);
  /// Sends `head`, which is copied if it must wait, then the borrowed `body`. Returns whether all has left. If not,
  /// `flush` later adds the token to its list.
  bool send(std::span<const std::byte> head, std::span<const Range> body = {}, std::optional<Token> token = {});
  void flush(std::vector<Token>& finished);
  bool is_flushed() const { return outgoing_.empty(); }
  /// Whether the other host has acknowledged every byte.
  bool has_arrived() const;
  /// The kernel would wait 40 ms for data to send its acknowledgement with.
  void acknowledge_now() const;

  /// Reads what has come: into the diverted ranges first, and the rest into the buffer. Returns how many bytes that
  /// was, or nothing at the end.
  std::optional<std::size_t> fill();
  /// How many bytes the kernel holds for `fill`.
  std::size_t unread() const;
  /// Aligned to 8 bytes as long as only multiples of 8 have been consumed.
  std::span<const std::byte> buffered() const { return {buffer_.get() + start_, end_ - start_}; }
  void consume(std::size_t bytes) { start_ += bytes; }
  /// Sends the next bytes of the stream straight to their place.
  void divert(std::vector<Range> ranges);
  bool is_diverted() const { return !diverted_.empty(); }

 private:
  struct Outgoing {
    std::vector<std::byte> head;
    std::vector<Range> ranges;  ///< What is left, of the head and then of the body.
    std::optional<Token> token;
  };
  std::size_t write_some(std::span<const Range> ranges);
  void move_to_front();

  system::Descriptor socket_;
  std::deque<Outgoing> outgoing_;
  std::size_t known_room_ = 0;
  protocols::Bytes buffer_;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  std::vector<Range> diverted_;
};

}  // namespace verbatim::transport::tcp
