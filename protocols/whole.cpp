// The whole scheme: pack everything, send it as contiguous data, then unpack everything. A baseline for benchmarks.
#include <algorithm>

#include "protocols/engine.hpp"

namespace verbatim::protocols {

void Engine::use_whole_copy(Operation& operation, Side side) {
  const std::size_t size = operation.buffer.size();
  operation.whole =
      std::make_unique<WholeCopy>(WholeCopy{operation.buffer, std::make_unique_for_overwrite<std::byte[]>(size)});
  if (side == Side::sender) pack(operation, 0, {operation.whole->packed.get(), size}, Via::memory);
  operation.buffer = Buffer(operation.whole->packed.get(), size);
}

void Engine::unpack_whole_copy(Receive& receive) {
  receive.buffer = receive.whole->original;
  unpack(receive, 0, {receive.whole->packed.get(), std::min(receive.message.size, receive.buffer.size())}, Via::memory);
  receive.whole.reset();
}

}  // namespace verbatim::protocols
