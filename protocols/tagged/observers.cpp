#include "protocols/tagged/observers.hpp"

#include <algorithm>

namespace verbatim::protocols {

void Observers::pack_slowly(const Send& send, std::size_t at, std::span<std::byte> packed, Via via,
                            Pipeline* pipeline) const {
  const std::int64_t began = worker_.options().now();
  pipeline ? pipeline->pack(at, packed) : send.buffer.pack(at, packed);
  tell(&Observer::on_copy, send, Copy::pack, packed.size(), began);
  if (via == Via::packet) tell(&Observer::on_transfer, send);
}

void Observers::store(Receive& receive, std::size_t at, std::span<const std::byte> data, Via via,
                      Pipeline* pipeline) const {
  const std::size_t capacity = receive.buffer.size();
  if (at >= capacity) return;
  data = data.first(std::min(data.size(), capacity - at));
  // Observers expect the whole message in the buffer.
  if (!receive.sink || are_present_ || !receive.sink->take(at, data)) unpack(receive, at, data, via, pipeline);
}

void Observers::unpack(Receive& receive, std::size_t at, std::span<const std::byte> packed, Via via,
                       Pipeline* pipeline) const {
  const auto copy = [&] { pipeline ? pipeline->unpack(at, packed) : receive.buffer.unpack(at, packed); };
  if (!are_present_) return receive.note_failure_of(copy);
  if (via == Via::packet) tell(&Observer::on_transfer, receive);
  const std::int64_t began = worker_.options().now();
  receive.note_failure_of(copy);
  tell(&Observer::on_copy, receive, Copy::unpack, packed.size(), began);
}

}  // namespace verbatim::protocols
