#include "protocols/tagged/whole.hpp"

#include <algorithm>
#include <utility>

namespace verbatim::protocols {

WholeScheme::PackedCopy& WholeScheme::replace_buffer(Operation& operation) {
  PackedCopy& copy = copies_.emplace_front();
  copy.list = &copies_;
  copy.place = copies_.begin();
  copy.packed = std::make_unique_for_overwrite<std::byte[]>(operation.buffer.size());
  copy.original = std::exchange(operation.buffer, Buffer(copy.packed.get(), operation.buffer.size()));
  copy.next_waiter = std::exchange(operation.waiter, &copy);
  return copy;
}

void WholeScheme::wrap(Send& send) {
  PackedCopy& copy = replace_buffer(send);
  copy.send = &send;
  copy.original.pack(0, {copy.packed.get(), copy.original.size()});
  send.is_packed_whole = true;
}

void WholeScheme::wrap(Receive& receive) { replace_buffer(receive).receive = &receive; }

void WholeScheme::PackedCopy::wake() {
  if (receive) original.unpack(0, {packed.get(), std::min(receive->message.size, original.size())});
  if (send) send->is_packed_whole = false;
  Operation& operation = receive ? static_cast<Operation&>(*receive) : *send;
  operation.buffer = original;
  operation.waiter = next_waiter;
  list->erase(place);
  operation.complete();
}

}  // namespace verbatim::protocols
