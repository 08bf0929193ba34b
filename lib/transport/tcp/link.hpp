// A connection that both ends have agreed to: the frames that go out on it, and the serving of those that come in.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "lib/transport/tcp/poller.hpp"
#include "lib/transport/tcp/regions.hpp"
#include "lib/transport/tcp/stream.hpp"

namespace verbatim::transport::tcp {

class Link {
 public:
  /// What all of a rank's links share.
  struct Context {
    Poller poller;
    Regions regions;
    /// The transfers to report at the end of the next poll.
    std::vector<Token> finished;
  };

  /// The poller must be watching the stream already.
  Link(Source source, Stream stream, Context& context);

  /// If not, an event comes when there may be.
  bool has_room_for(std::size_t size);
  void send(std::span<const std::byte> head, std::span<const Range> body = {}, std::optional<Token> token = {});
  /// Starts on a read or a write, as `Transport::read` does. Its header is built in `scratch`.
  std::size_t begin(protocols::Access access, const protocols::Transfer& transfer, std::byte* scratch);

  void flush();
  /// Reads from the socket once, and returns how many bytes came. `deliver` must follow if any did.
  std::size_t receive();
  void deliver(protocols::Events& events);
  /// Receives and delivers all that has reached this host so far.
  void catch_up(protocols::Events& events);

  bool has_ended() const { return has_ended_; }
  bool has_arrived() const { return has_ended_ || stream_->has_arrived(); }
  void acknowledge_now() const {
    if (!has_ended_) stream_->acknowledge_now();
  }
  bool awaits_answers() const { return !reads_.empty() || landing_; }
  /// Ends it and frees its socket. Nothing may be sent on it afterwards.
  void close();
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  struct Read {
    std::vector<Range> ranges;
    std::size_t length;
    Token token;
  };
  void naming_the_peer(auto action);
  void wait_for_room(bool waits);
  bool take_frame(protocols::Events& events);
  bool take_access(std::span<const std::byte> bytes);

  Source source_;
  std::optional<Stream> stream_;
  Context& context_;
  std::deque<Read> reads_;
  std::optional<Token> landing_;  ///< The read whose answer is arriving.
  bool waits_for_room_;
  bool has_ended_ = false;
};

}  // namespace verbatim::transport::tcp
