#pragma once

#include <span>

#include "lib/transport/verbs/device.hpp"

namespace verbatim::transport::verbs {

/// A completion queue with a descriptor to sleep on.
class CompletionQueue {
 public:
  CompletionQueue(const Device& device, std::uint32_t capacity)
      : device_(device),
        channel_(device.own("ibv_create_comp_channel", ibv_create_comp_channel(device.context()))),
        queue_(device.own("ibv_create_cq",
                          ibv_create_cq(device.context(), static_cast<int>(capacity), nullptr, channel_.get(), 0))) {
    make_nonblocking(channel_->fd);
  }

  ibv_cq* get() const { return queue_.get(); }
  int descriptor() const { return channel_->fd; }

  /// Returns the part of `space` that it filled.
  std::span<const ibv_wc> poll(std::span<ibv_wc> space) {
    const int count = ibv_poll_cq(queue_.get(), static_cast<int>(space.size()), space.data());
    if (count < 0) [[unlikely]]
      device_.fail("ibv_poll_cq", EIO);
    return space.first(count);
  }

  /// The next completion will make the descriptor readable. Those already queued will not, so poll after this.
  void arm() {
    if (!std::exchange(armed_, true)) device_.check("ibv_req_notify_cq", ibv_req_notify_cq(queue_.get(), 0));
  }

  /// Makes the descriptor unreadable again.
  void take_event() {
    ibv_cq* queue = nullptr;
    void* context = nullptr;
    if (ibv_get_cq_event(channel_.get(), &queue, &context) == 0) {
      ibv_ack_cq_events(queue, 1);
      armed_ = false;
    } else if (errno != EAGAIN && errno != EINTR) {
      device_.fail("ibv_get_cq_event", errno);
    }
  }

 private:
  const Device& device_;
  Owned<ibv_comp_channel> channel_;
  Owned<ibv_cq> queue_;
  bool armed_ = false;
};

}  // namespace verbatim::transport::verbs
