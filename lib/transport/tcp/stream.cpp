#include "lib/transport/tcp/stream.hpp"

#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "datatype/range_lists.hpp"
#include "lib/system/errors.hpp"
#include "lib/transport/tcp/wire.hpp"

namespace verbatim::transport::tcp {
namespace {

constexpr std::size_t buffer_size = 2 * (sizeof(FrameHeader) + max_packet);
/// About what the kernel counts for a segment besides its bytes.
constexpr std::size_t segment_overhead = 1024;

Range range_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<std::uintptr_t>(bytes.data()), bytes.size()};
}
bool must_wait() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

Stream::Stream(system::Descriptor socket)
    : socket_(std::move(socket)), buffer_(std::make_unique_for_overwrite<std::byte[]>(buffer_size)) {
  const int on = 1;
  setsockopt(descriptor(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

bool Stream::has_room_for(std::size_t size) {
  const std::size_t cost = size + segment_overhead;
  if (!is_flushed()) return false;
  if (known_room_ < cost) {
    // A socket counts as writable while a third of its buffer is free.
    pollfd watched{descriptor(), POLLOUT, 0};
    if (::poll(&watched, 1, 0) <= 0) return false;
    int capacity = 0;
    socklen_t length = sizeof capacity;
    getsockopt(descriptor(), SOL_SOCKET, SO_SNDBUF, &capacity, &length);
    known_room_ = std::max<std::size_t>(cost, capacity / 4);
  }
  known_room_ -= cost;
  return true;
}

std::size_t Stream::write_some(std::span<const Range> ranges) {
  msghdr message{};
  message.msg_iov = reinterpret_cast<iovec*>(const_cast<Range*>(ranges.data()));
  message.msg_iovlen = ranges.size();
  const ssize_t sent = sendmsg(descriptor(), &message, MSG_NOSIGNAL);
  if (sent < 0 && !must_wait()) system::throw_errno("sending failed");
  return std::max<ssize_t>(sent, 0);
}

bool Stream::send(std::span<const std::byte> head, std::span<const Range> body, std::optional<Token> token) {
  const Range head_range = range_of(head);
  const std::size_t sent = body.empty() && is_flushed() ? write_some({&head_range, 1}) : 0;
  if (sent == head.size()) return true;

  Outgoing rest{{head.begin() + static_cast<std::ptrdiff_t>(sent), head.end()}, {}, token};
  rest.ranges.push_back(range_of(rest.head));
  rest.ranges.insert(rest.ranges.end(), body.begin(), body.end());
  known_room_ -= std::min(known_room_, datatype::total_length(rest.ranges) + segment_overhead);
  if (!body.empty() && is_flushed()) datatype::drop_leading(rest.ranges, write_some(rest.ranges));
  if (rest.ranges.empty()) return true;
  known_room_ = 0;
  outgoing_.push_back(std::move(rest));
  return false;
}

void Stream::flush(std::vector<Token>& finished) {
  for (; !is_flushed(); outgoing_.pop_front()) {
    Outgoing& next = outgoing_.front();
    datatype::drop_leading(next.ranges, write_some(next.ranges));
    if (!next.ranges.empty()) break;
    if (next.token) finished.push_back(*next.token);
  }
}

void Stream::acknowledge_now() const {
  const int on = 1;
  setsockopt(descriptor(), IPPROTO_TCP, TCP_QUICKACK, &on, sizeof on);
}

bool Stream::has_arrived() const {
  int unacknowledged = 0;
  return is_flushed() && (ioctl(descriptor(), TIOCOUTQ, &unacknowledged) != 0 || unacknowledged == 0);
}

void Stream::move_to_front() {
  std::memmove(buffer_.get(), buffer_.get() + start_, end_ - start_);
  end_ -= std::exchange(start_, 0);
}

std::size_t Stream::unread() const {
  int bytes = 0;
  return ioctl(descriptor(), FIONREAD, &bytes) == 0 ? bytes : 0;
}

std::optional<std::size_t> Stream::fill() {
  // The start of a packet is copied to the front only if its end might not fit behind it.
  if (buffered().empty() || start_ + sizeof(FrameHeader) + max_packet > buffer_size) move_to_front();
  // Behind a large transfer there is often another, whose bytes should not pass through the buffer.
  diverted_.push_back(range_of({buffer_.get() + end_, is_diverted() ? 512 : buffer_size - end_}));
  const ssize_t got =
      readv(descriptor(), reinterpret_cast<const iovec*>(diverted_.data()), static_cast<int>(diverted_.size()));
  diverted_.pop_back();
  if (got < 0 && !must_wait() && errno != ECONNRESET) system::throw_errno("receiving failed");
  if (got < 0 && must_wait()) return 0;
  if (got <= 0) return std::nullopt;
  end_ += datatype::drop_leading(diverted_, got);
  return got;
}

void Stream::divert(std::vector<Range> ranges) {
  diverted_ = std::move(ranges);
  std::size_t copied = 0;
  for (const Range range : diverted_) {
    const std::size_t length = std::min(range.length, buffered().size());
    std::memcpy(reinterpret_cast<void*>(range.address), buffered().data(), length);
    consume(length);
    copied += length;
  }
  datatype::drop_leading(diverted_, copied);
  // The length may have been odd.
  move_to_front();
}

}  // namespace verbatim::transport::tcp
