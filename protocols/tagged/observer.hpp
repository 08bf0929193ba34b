// What the engine tells its caller about each message, for the check mode and the timeline.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "protocols/tagged/choices.hpp"
#include "protocols/tagged/operations.hpp"

namespace verbatim::protocols {

/// A copy out of a send's buffer, or into a receive's.
enum class Copy { pack, unpack };

/// The way that a message took, as its sender saw it.
struct Way {
  std::string_view transport;
  Protocol protocol;
  Scheme scheme;
};

/// Each operation that starts ends in `on_sent`, `on_received` or `on_cancelled`, while its buffer is still the
/// engine's. An observer must not call the engine.
class Observer {
 public:
  Observer() = default;
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer() = default;

  /// It may set the send's `checksum`.
  virtual void on_send(Send& send) = 0;
  virtual void on_receive(const Receive& receive) = 0;

  /// A copy has just ended, which `began` at that time on the engine's clock.
  virtual void on_copy(const Operation& /*operation*/, Copy /*copy*/, std::size_t /*bytes*/, std::int64_t /*began*/) {}
  /// A packet of its data has left or come, or a read or a write of it begins or has ended.
  virtual void on_transfer(const Operation& /*operation*/) {}

  virtual void on_sent(const Send& send, const Way& way) = 0;
  virtual void on_received(const Receive& receive) = 0;
  virtual void on_cancelled(const Operation& operation) = 0;
};

}  // namespace verbatim::protocols
