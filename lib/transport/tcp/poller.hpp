// All that the transport waits for, behind one descriptor.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "lib/system/descriptor.hpp"
#include "protocols/worker/transport.hpp"

namespace verbatim::transport::tcp {

using protocols::PeerId;

/// What a descriptor is to the transport. A link is `dialled` on the side that called, and `accepted` on the other.
struct Source {
  enum class Kind : std::int32_t { alarm, listener, call, dialled, accepted };
  Kind kind{};
  PeerId peer{};
};

class Poller {
 public:
  struct Event {
    Source source;
    bool has_input;  ///< Or has ended, or failed.
    bool has_room;
  };

  Poller();

  /// Readable whenever `look` would find something.
  int descriptor() const { return epoll_.get(); }
  void watch(int descriptor, Source source);
  /// Renames a watched descriptor, and says whether room to write counts as well as input.
  void change(int descriptor, Source source, bool wants_room);
  /// Must come before closing it, since a forked child may hold a copy.
  void forget(int descriptor);
  /// Asks for one event of the kind `alarm`, within a second.
  void set_alarm();
  void clear_alarm();

  /// Does not wait. The events are lent until the next call.
  std::span<const Event> look();

 private:
  void control(int operation, int descriptor, Source source, bool wants_room);

  system::Descriptor epoll_;
  system::Descriptor timer_;
  bool is_alarm_set_ = false;
  static constexpr std::size_t most_events = 32;
  std::array<Event, most_events> events_{};
};

}  // namespace verbatim::transport::tcp
