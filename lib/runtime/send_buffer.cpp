#include "lib/runtime/send_buffer.hpp"

#include "lib/objects/device_buffers.hpp"

namespace verbatim::runtime {

bool SendBuffer::try_send(Job& job, const Endpoint& to) {
  const std::size_t size = to.buffer.size();
  const bool is_automatic = address_ == MPI_BUFFER_AUTOMATIC;
  if (!is_automatic && size > size_ - used_) return false;

  const std::optional<std::size_t> gap =
      is_automatic || kind_ != datatype::MemoryKind::host ? std::nullopt : find_gap(size);
  protocols::Bytes heap = gap ? nullptr : to.make_room_for_copy();
  std::byte* packed = gap ? static_cast<std::byte*>(address_) + *gap : heap.get();
  objects::with_device([&] { to.buffer.pack(0, {packed, size}); });
  if (spares_.empty()) spares_.emplace_back();
  Copy& copy = spares_.front();
  copy.place = spares_.begin();
  std::list<Copy>& copies = gap ? queued_ : on_heap_;
  copies.splice(copies.end(), spares_, copy.place);
  copy.buffer = this;
  copy.worker = &job.worker;
  copy.number = messages_++;
  copy.offset = gap;
  copy.size = size;
  copy.heap = std::move(heap);
  used_ += size;
  to.prepare(copy.send);
  copy.send.buffer = {packed, size};
  copy.send.waiter = &copy;
  job.worker.add_obligation();
  job.engine.start(copy.send);
  return true;
}

void SendBuffer::Copy::wake() {
  worker->drop_obligation();
  heap.reset();
  buffer->used_ -= size;
  buffer->spares_.splice(buffer->spares_.begin(), offset ? buffer->queued_ : buffer->on_heap_, place);
  for (protocols::Waiter* waiter : buffer->waiters) waiter->wake();
}

/// After the newest copy, or else at the start.
std::optional<std::size_t> SendBuffer::find_gap(std::size_t size) const {
  if (size == 0) return std::nullopt;
  if (queued_.empty()) return 0;
  const std::size_t head = *queued_.front().offset;
  const std::size_t tail = *queued_.back().offset + queued_.back().size;
  if (size <= (tail <= head ? head : size_) - tail) return tail;
  return tail > head && size <= head ? std::optional<std::size_t>(0) : std::nullopt;
}

bool SendBuffer::has_sent(std::uint64_t messages) const {
  return (queued_.empty() || queued_.front().number >= messages) &&
         (on_heap_.empty() || on_heap_.front().number >= messages);
}

}  // namespace verbatim::runtime
