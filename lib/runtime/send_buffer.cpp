#include "lib/runtime/send_buffer.hpp"

#include <algorithm>

namespace verbatim::runtime {

bool SendBuffer::try_send(protocols::Engine& engine, const Endpoint& to) {
  const std::size_t size = to.buffer.size();
  const bool is_automatic = address_ == MPI_BUFFER_AUTOMATIC;
  const auto end_of_last = [&] { return copies_.empty() ? 0 : copies_.back().offset + copies_.back().size; };
  if (is_automatic ? copies_.size() >= copies_at_next_reclaim_ : size > size_ - end_of_last()) reclaim();

  // After the last copy if that fits, and otherwise in the first gap that does.
  auto before = copies_.end();
  std::size_t offset = end_of_last();
  if (!is_automatic && size > size_ - offset) {
    offset = 0;
    for (before = copies_.begin(); before != copies_.end() && size > before->offset - offset; ++before) {
      offset = before->offset + before->size;
    }
    if (before == copies_.end()) return false;
  }

  Copy& copy = *copies_.emplace(before);
  copy.number = messages_++;
  copy.offset = offset;
  copy.size = size;
  if (is_automatic) copy.automatic = std::make_unique_for_overwrite<std::byte[]>(size);
  std::byte* packed = is_automatic ? copy.automatic.get() : static_cast<std::byte*>(address_) + offset;
  to.buffer.pack(0, {packed, size});
  to.prepare(copy.send);
  copy.send.buffer = {packed, size};
  engine.start(copy.send);
  if (copy.send.done) copies_.erase(std::prev(before));
  return true;
}

bool SendBuffer::has_sent(std::uint64_t messages) {
  reclaim();
  return std::ranges::none_of(copies_, [&](const Copy& copy) { return copy.number < messages; });
}

void SendBuffer::reclaim() {
  copies_.remove_if([](const Copy& copy) { return copy.send.done; });
  copies_at_next_reclaim_ = 2 * copies_.size();
}

}  // namespace verbatim::runtime
