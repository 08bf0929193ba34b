// Messages overlap, so each is an asynchronous slice, with its transfer inside. Copies take the rank's processor one
// at a time, so they are plain slices that name their message.
#include "lib/runtime/timeline.hpp"

#include <algorithm>
#include <chrono>

#include "lib/objects/error.hpp"
#include "lib/system/agreement.hpp"
#include "lib/system/clock.hpp"
#include "lib/system/text.hpp"

namespace verbatim::runtime {
namespace {

using objects::text_of;
using protocols::Operation;
using system::now_nanoseconds;
using system::quoted_text;

/// Hosts share only the time of day, so the origin travels in that.
std::int64_t agree_on_origin(system::Launcher& launcher) {
  const std::int64_t now = now_nanoseconds();
  const std::int64_t time_of_day = std::chrono::system_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
  const auto earlier = [](std::int64_t one, std::int64_t other) { return std::min(one, other); };
  return now - (time_of_day - system::agree(launcher, "trace-origin", time_of_day, earlier));
}

/// Without floating point, whose text depends on the program's locale.
std::string microseconds(std::int64_t nanoseconds) {
  return text_of(nanoseconds / 1000, ".", std::to_string(1000 + nanoseconds % 1000).substr(1));
}

std::string member(std::string_view name, std::string_view text) {
  return text_of(",\"", name, "\":", quoted_text(text));
}

std::string rank_title(int rank) {
  return text_of(R"({"ph":"M","name":"process_name","pid":)", rank, R"(,"args":{"name":)",
                 quoted_text(text_of("rank ", rank, " on ", system::host_name())), "}}");
}

}  // namespace

Timeline::Timeline(const std::string& path, const objects::Handles& handles, system::Launcher& launcher)
    : rank_(launcher.rank()),
      naming_(handles),
      origin_(agree_on_origin(launcher)),
      file_(path, launcher, rank_title(0)) {
  if (rank_ != 0) file_.add(rank_title(rank_));
}

void Timeline::add_event(char type, std::string_view name, std::int64_t time, std::string_view rest) {
  file_.add(text_of(R"({"ph":")", std::string_view(&type, 1), R"(","pid":)", rank_, R"(,"tid":)", rank_, R"(,"ts":)",
                    microseconds(time - origin_), member("name", name), rest, "}"));
}

void Timeline::begin(const Operation& operation, Side side) {
  const objects::Communicator* communicator = naming_.communicator(operation.selector, side);
  const bool is_named = communicator && !communicator->name.empty();
  open_[&operation] = {
      .id = text_of(rank_, ":", ++count_),
      .communicator = is_named ? communicator->name : naming_.communicator_text(operation.selector, side),
      .peer = naming_.peer_text(operation.selector, side),
      .began = now_nanoseconds()};
}

void Timeline::on_copy(const Operation& operation, protocols::Copy copy, std::size_t bytes, std::int64_t began) {
  const std::int64_t duration = now_nanoseconds() - began;
  add_event('X', copy == protocols::Copy::pack ? "pack" : "unpack", began,
            text_of(R"(,"cat":"copy","dur":)", microseconds(duration), R"(,"args":{"bytes":)", bytes,
                    member("message", open_.at(&operation).id), "}"));
}

void Timeline::on_window_call(std::string_view call, std::string_view window, int rank, std::int64_t bytes,
                              std::int64_t began) {
  add_event('X', call, began,
            text_of(R"(,"cat":"window","dur":)", microseconds(now_nanoseconds() - began), R"(,"args":{"window":)",
                    quoted_text(window), rank < 0 ? "" : text_of(R"(,"target":)", rank),
                    bytes < 0 ? "" : text_of(R"(,"bytes":)", bytes), "}"));
}

void Timeline::on_file_call(std::string_view call, std::string_view file, std::int64_t bytes, std::int64_t began,
                            std::span<const Interval> on_disk) {
  const std::string slice = member("cat", "file") + member("id", text_of(rank_, ":", ++count_));
  add_event(
      'b', call, began,
      text_of(slice, R"(,"args":{"file":)", quoted_text(file), bytes < 0 ? "" : text_of(R"(,"bytes":)", bytes), "}"));
  for (const Interval& interval : on_disk) {
    add_event('b', "disk", interval.began, slice);
    add_event('e', "disk", interval.ended, slice);
  }
  add_event('e', call, now_nanoseconds(), slice);
}

void Timeline::on_transfer(const Operation& operation) {
  Open& open = open_.at(&operation);
  open.last_transfer = now_nanoseconds();
  if (!open.first_transfer) open.first_transfer = open.last_transfer;
}

void Timeline::end(const Operation& operation, std::string_view name, std::string_view details) {
  const std::int64_t ended = now_nanoseconds();
  const Open& open = open_.at(&operation);
  const std::string slice = member("cat", "message") + member("id", open.id);
  add_event('b', name, open.began,
            text_of(slice, R"(,"args":{"message":)", quoted_text(open.id), member("communicator", open.communicator),
                    member("peer", open.peer), details, "}"));
  if (open.first_transfer) {
    add_event('b', "transfer", *open.first_transfer, slice);
    add_event('e', "transfer", open.last_transfer, slice);
  }
  add_event('e', name, ended, slice);
  open_.erase(&operation);
}

void Timeline::on_sent(const protocols::Send& send, const protocols::Way& way) {
  end(send, text_of("send, ", name_of(way.protocol), ", ", name_of(way.scheme)),
      text_of(member("for", Naming::tag_text(send.selector)), R"(,"bytes":)", send.buffer.size(),
              member("transport", way.transport), member("protocol", name_of(way.protocol)),
              member("scheme", name_of(way.scheme))));
}

void Timeline::on_received(const protocols::Receive& receive) {
  const Selector matched{receive.selector.context, receive.selector.peer, receive.message.tag};
  end(receive, "receive",
      text_of(member("for", Naming::tag_text(matched)), R"(,"bytes":)", receive.message.size, R"(,"source":)",
              receive.message.source_rank));
}

void Timeline::on_cancelled(const Operation& operation) {
  end(operation, "cancelled", member("for", Naming::tag_text(operation.selector)));
}

}  // namespace verbatim::runtime
