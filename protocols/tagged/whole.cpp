#include "protocols/tagged/whole.hpp"

#include <algorithm>
#include <utility>

namespace verbatim::protocols {

WholeScheme::PackedCopy& WholeScheme::replace_buffer(Operation& operation, Bytes packed) {
  PackedCopy& copy = copies_.emplace_front();
  copy.list = &copies_;
  copy.place = copies_.begin();
  copy.packed = std::move(packed);
  copy.original = std::exchange(operation.buffer, Buffer(copy.packed.get(), operation.buffer.size()));
  copy.next_waiter = std::exchange(operation.waiter, &copy);
  return copy;
}

void WholeScheme::wrap(Send& send) {
  Bytes packed = std::make_unique_for_overwrite<std::byte[]>(send.buffer.size());
  send.buffer.pack(0, {packed.get(), send.buffer.size()});
  replace_buffer(send, std::move(packed)).send = &send;
  send.is_packed_whole = true;
}

void WholeScheme::wrap(Receive& receive) {
  replace_buffer(receive, std::make_unique_for_overwrite<std::byte[]>(receive.buffer.size())).receive = &receive;
}

void WholeScheme::PackedCopy::wake() {
  if (receive) {
    const std::size_t size = std::min(receive->message.size, original.size());
    receive->note_failure_of([&] { original.unpack(0, {packed.get(), size}); });
  }
  if (send) send->is_packed_whole = false;
  Operation& operation = receive ? static_cast<Operation&>(*receive) : *send;
  operation.buffer = original;
  operation.waiter = next_waiter;
  list->erase(place);
  operation.complete();
}

}  // namespace verbatim::protocols
