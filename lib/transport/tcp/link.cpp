#include "lib/transport/tcp/link.hpp"

#include <cstring>
#include <system_error>

#include "datatype/range_lists.hpp"
#include "lib/transport/tcp/wire.hpp"
#include "protocols/worker/packet.hpp"

namespace verbatim::transport::tcp {

using protocols::Access;
using protocols::Events;
using protocols::max_transfer_ranges;
using protocols::read_header;

static_assert(sizeof(AccessHeader) + max_transfer_ranges * sizeof(Range) <= max_packet);

Link::Link(Source source, Stream stream, Context& context)
    : source_(source), stream_(std::move(stream)), context_(context), waits_for_room_(!stream_->is_flushed()) {
  context_.poller.change(stream_->descriptor(), source_, waits_for_room_);
}

void Link::fail(const std::string& cause) const {
  throw std::runtime_error("on the TCP connection with rank " + std::to_string(index_of(source_.peer)) + ", " + cause +
                           ". Check that the rank is alive, and runs the same version of Verbatim");
}

void Link::naming_the_peer(auto action) {
  try {
    action();
  } catch (const std::system_error& error) {
    fail(error.what());
  }
}

void Link::wait_for_room(bool waits) {
  if (has_ended_) fail("it has left the job");
  if (std::exchange(waits_for_room_, waits) != waits) context_.poller.change(stream_->descriptor(), source_, waits);
}

bool Link::has_room_for(std::size_t size) {
  if (stream_->has_room_for(size)) return true;
  wait_for_room(true);
  return false;
}

void Link::send(std::span<const std::byte> head, std::span<const Range> body, std::optional<Token> token) {
  naming_the_peer([&] {
    if (!stream_->send(head, body, token)) return wait_for_room(true);
    if (token) context_.finished.push_back(*token);
  });
}

std::size_t Link::begin(Access access, const protocols::Transfer& transfer, std::byte* scratch) {
  if (!stream_->is_flushed()) return 0;
  const FrameKind kind = access == Access::write ? FrameKind::write : FrameKind::read;
  const std::size_t length = std::min(datatype::total_length(transfer.local), max_transfer);
  std::vector<Range> local = datatype::leading(transfer.local, length);
  const std::vector<Range> remote = datatype::leading(transfer.remote, length);
  new (scratch) AccessHeader{{kind, static_cast<std::uint32_t>(length)}, transfer.key, remote.size()};
  const std::span<const std::byte> head(
      scratch, std::ranges::copy(std::as_bytes(std::span(remote)), scratch + sizeof(AccessHeader)).out);
  if (access == Access::write) {
    send(head, local, transfer.token);
  } else {
    reads_.push_back({std::move(local), length, transfer.token});
    send(head);
  }
  return length;
}

void Link::flush() {
  if (has_ended_) return;
  naming_the_peer([&] { stream_->flush(context_.finished); });
  wait_for_room(!stream_->is_flushed());
}

std::size_t Link::receive() {
  if (has_ended_) return 0;
  std::optional<std::size_t> got;
  naming_the_peer([&] { got = stream_->fill(); });
  if (got) return *got;
  // Between frames, this is how a peer finishes. If it has died instead, the launcher ends the job.
  if (stream_->is_diverted() || !stream_->buffered().empty() || !reads_.empty()) fail("it left in mid-message");
  context_.poller.forget(stream_->descriptor());
  has_ended_ = true;
  return 0;
}

void Link::deliver(Events& events) {
  while (take_frame(events)) {
  }
}

void Link::catch_up(Events& events) {
  for (std::size_t left = has_ended_ ? 0 : stream_->unread(); left > 0 && !has_ended_; deliver(events)) {
    left -= std::min(left, receive());
  }
}

void Link::close() {
  if (!std::exchange(has_ended_, true)) {
    context_.poller.forget(stream_->descriptor());
    // A forked child may hold the socket too.
    shutdown(stream_->descriptor(), SHUT_RDWR);
  }
  stream_.reset();
}

/// Returns false if the next frame is not all here.
bool Link::take_frame(Events& events) {
  Stream& stream = *stream_;
  if (stream.is_diverted()) return false;
  if (landing_) context_.finished.push_back(*std::exchange(landing_, std::nullopt));
  const std::span<const std::byte> bytes = stream.buffered();
  if (bytes.size() < sizeof(FrameHeader)) return false;
  const auto frame = read_header<FrameHeader>(bytes);

  switch (frame.kind) {
    case FrameKind::packet:
      if (frame.length > max_packet) fail("a packet is too long");
      if (bytes.size() < sizeof frame + padded(frame.length)) return false;
      stream.consume(sizeof frame + padded(frame.length));
      events.on_packet(source_.peer, bytes.subspan(sizeof frame, frame.length));
      return true;
    case FrameKind::answer:
      if (reads_.empty() || reads_.front().length != frame.length) fail("an answer fits no read");
      stream.consume(sizeof frame);
      stream.divert(std::move(reads_.front().ranges));
      landing_ = reads_.front().token;
      reads_.pop_front();
      return true;
    case FrameKind::write:
    case FrameKind::read: return take_access(bytes);
  }
  fail("a frame is of no known kind");
}

/// Serves a read or a write. Returns false if its list of ranges is not all here.
bool Link::take_access(std::span<const std::byte> bytes) {
  if (bytes.size() < sizeof(AccessHeader)) return false;
  const auto header = read_header<AccessHeader>(bytes);
  if (header.ranges == 0 || header.ranges > max_transfer_ranges) fail("a list of ranges is empty or too long");
  const std::size_t list_size = header.ranges * sizeof(Range);
  if (bytes.size() < sizeof header + list_size) return false;
  std::vector<Range> ranges(header.ranges);
  std::memcpy(ranges.data(), &bytes[sizeof header], list_size);
  stream_->consume(sizeof header + list_size);

  const Access access = header.frame.kind == FrameKind::write ? Access::write : Access::read;
  if (!context_.regions.allows(source_.peer, header.key, ranges, access))
    fail("it reached for memory that is not open to it");
  if (datatype::total_length(ranges) != header.frame.length) fail("a list of ranges does not fit its length");
  if (access == Access::write) {
    stream_->divert(std::move(ranges));
  } else {
    const FrameHeader answer{FrameKind::answer, header.frame.length};
    send(std::as_bytes(std::span(&answer, 1)), ranges);
  }
  return true;
}

}  // namespace verbatim::transport::tcp
