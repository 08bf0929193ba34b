#include "lib/transport/verbs/receive_queue.hpp"

namespace verbatim::transport::verbs {

ReceiveQueue::ReceiveQueue(const Device& device)
    : device_(device),
      buffers_(device.allocate(device.limits().receive_buffers * buffer_size, IBV_ACCESS_LOCAL_WRITE)) {
  const std::uint32_t count = device.limits().receive_buffers;
  ibv_srq_init_attr attributes{};
  attributes.attr.max_wr = count;
  attributes.attr.max_sge = 1;
  queue_ = device.own("ibv_create_srq", ibv_create_srq(device.domain(), &attributes));

  const std::size_t batch = device.limits().receive_batch;
  entries_.assign(batch, {0, buffer_size, buffers_.region->lkey});
  requests_.resize(batch);
  for (std::size_t i = 0; i < batch; ++i) {
    requests_[i] = {0, i + 1 < batch ? &requests_[i + 1] : nullptr, &entries_[i], 1};
  }
  for (std::size_t i = 0; i < count; ++i) recycle(address_of(buffers_.data() + i * buffer_size));
}

void ReceiveQueue::post() {
  ibv_recv_wr* refused = nullptr;
  waiting_ = 0;
  device_.check("ibv_post_srq_recv", ibv_post_srq_recv(queue_.get(), requests_.data(), &refused));
}

}  // namespace verbatim::transport::verbs
