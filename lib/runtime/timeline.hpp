// Writes each send and receive, with its phases, and each call on a window or a file, as events in Chrome's trace
// format.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "lib/runtime/naming.hpp"
#include "lib/runtime/trace_file.hpp"
#include "protocols/tagged/observer.hpp"

namespace verbatim::runtime {

class Timeline final : public protocols::Observer {
 public:
  /// All ranks call this together, and `finish` too.
  Timeline(const std::string& path, const objects::Handles& handles, system::Launcher& launcher);
  void finish() { file_.close(); }
  void flush() { file_.flush(); }

  /// A call on a window, which has just ended. `rank` and `bytes` are left out if they are negative.
  void on_window_call(std::string_view call, std::string_view window, int rank, std::int64_t bytes, std::int64_t began);

  struct Interval {
    std::int64_t began;
    std::int64_t ended;
  };
  /// An operation on a file, which has just ended, and the times at which it used the disk. `bytes` is left out if it
  /// is negative.
  void on_file_call(std::string_view call, std::string_view file, std::int64_t bytes, std::int64_t began,
                    std::span<const Interval> on_disk);

  void on_send(protocols::Send& send) override { begin(send, Side::sender); }
  void on_receive(const protocols::Receive& receive) override { begin(receive, Side::receiver); }
  void on_copy(const protocols::Operation& operation, protocols::Copy copy, std::size_t bytes,
               std::int64_t began) override;
  void on_transfer(const protocols::Operation& operation) override;
  void on_sent(const protocols::Send& send, const protocols::Way& way) override;
  void on_received(const protocols::Receive& receive) override;
  void on_cancelled(const protocols::Operation& operation) override;

 private:
  /// An operation that has not ended.
  struct Open {
    std::string id;
    std::string communicator;
    std::string peer;
    std::int64_t began;
    std::optional<std::int64_t> first_transfer{};
    std::int64_t last_transfer = 0;
  };
  void begin(const protocols::Operation& operation, Side side);
  /// `details` are JSON members, each with a comma before it.
  void end(const protocols::Operation& operation, std::string_view name, std::string_view details);
  void add_event(char type, std::string_view name, std::int64_t time, std::string_view rest);

  int rank_;
  Naming naming_;
  std::int64_t origin_;  ///< What this host's clock showed as the first rank began the trace.
  TraceFile file_;
  std::uint64_t count_ = 0;
  std::unordered_map<const protocols::Operation*, Open> open_;
};

}  // namespace verbatim::runtime
