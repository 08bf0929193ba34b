#include "lib/runtime/messages.hpp"

#include "lib/objects/error.hpp"
#include "lib/system/clock.hpp"

namespace verbatim::runtime {

using objects::fail;

void send_buffered(Process& process, const Endpoint& to) {
  const auto& buffers = process.requests.send_buffers;
  auto attached = buffers.find(to.communicator);
  if (attached == buffers.end()) attached = buffers.find(to.communicator->session.get());
  if (attached == buffers.end()) attached = buffers.find(nullptr);
  if (attached == buffers.end()) fail(MPI_ERR_BUFFER, "no buffer is attached; call MPI_Buffer_attach first");
  const std::shared_ptr<SendBuffer> buffer = attached->second;
  if (buffer->try_send(*process.job, to)) return;
  // The program may have learnt that a message was received before the word of it has come here.
  bool is_sent = false;
  const std::int64_t deadline = system::now_nanoseconds() + (to.buffer.size() > buffer->size() ? 0 : 1'000'000'000);
  process.progress.wait_until(
      [&] { return (is_sent = buffer->try_send(*process.job, to)) || system::now_nanoseconds() >= deadline; });
  if (is_sent) return;
  fail(MPI_ERR_BUFFER, "the attached buffer of ", buffer->size(), " bytes has no room for a message of ",
       to.buffer.size(), "; attach a larger one, or MPI_BUFFER_AUTOMATIC");
}

void send_and_wait(Process& process, const Endpoint& to, SendMode mode) {
  const objects::Ref<objects::Datatype> held = to.type_to_hold();
  protocols::Send send;
  to.prepare(send);
  send.synchronous = mode == SendMode::synchronous;
  process.engine().start(send);
  process.progress.wait_until([&] { return send.done; });
  check_device(send);
}

void fail_truncated(const protocols::Receive& receive) {
  fail(MPI_ERR_TRUNCATE, "the message from rank ", receive.message.source_rank, " with tag ", receive.message.tag,
       " has ", receive.message.size, " bytes, but the receive holds ", receive.buffer.size(), "; raise its count");
}

void check_whole_elements(const protocols::Receive& receive, const objects::Datatype& type) {
  if (type.tree->scalars_in(static_cast<std::int64_t>(receive.message.size))) return;
  fail(MPI_ERR_TYPE, "the message from rank ", receive.message.source_rank, " with tag ", receive.message.tag, " has ",
       receive.message.size, " bytes, which end inside an element of the receive's datatype; use matching types");
}

SendReceive::SendReceive(Process& process, Endpoint to, const Endpoint& from, bool replaces)
    : send_type_(to.type_to_hold()), receive_type_(from.type_to_hold()) {
  communicator = *to.communicator;
  send_.waiter = receive_.waiter = this;
  send_.done = try_finish_send_at_once(process, to, SendMode::standard);
  if (!send_.done && replaces) {
    copy_ = to.make_room_for_copy();
    objects::with_device([&] { to.buffer.pack(0, {copy_.get(), to.buffer.size()}); });
    to.buffer = {copy_.get(), to.buffer.size()};
  }
  start_receive(process, receive_, from);
  if (send_.done) return;
  to.prepare(send_);
  process.engine().start(send_);
}

}  // namespace verbatim::runtime
