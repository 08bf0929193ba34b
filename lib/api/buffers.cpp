// Attaching, flushing and detaching the memory for buffered sends. A null communicator stands for the process.
#include "lib/api/buffers.hpp"

#include "lib/api/arguments.hpp"

namespace verbatim::api {
namespace {

using runtime::SendBuffer;

std::shared_ptr<SendBuffer> attached_to(const Communicator* owner) {
  const auto found = process().send_buffers.find(owner);
  return found == process().send_buffers.end() ? nullptr : found->second;
}

/// Done when the messages that were in the buffer at its start have left.
class Flush final : public runtime::Task {
 public:
  explicit Flush(const Communicator* owner)
      : buffer_(attached_to(owner)), messages_(buffer_ ? buffer_->messages() : 0) {}

  bool has_ended() const { return !buffer_ || buffer_->has_sent(messages_); }
  Outcome advance(runtime::Process& /*process*/) override { return has_ended() ? Outcome::finished : Outcome::stuck; }

 private:
  std::shared_ptr<SendBuffer> buffer_;
  std::uint64_t messages_;
};

void attach(const Communicator* owner, void* buffer, MPI_Count size) {
  if (buffer == MPI_BUFFER_AUTOMATIC) size = 0;
  if (size < 0) fail(MPI_ERR_ARG, "size is ", size, ", and must not be negative");
  if (!buffer && size > 0) fail(MPI_ERR_BUFFER, "buffer is a null pointer");
  if (attached_to(owner)) fail(MPI_ERR_BUFFER, "a buffer is attached already; detach it first");
  process().send_buffers[owner] = std::make_shared<SendBuffer>(buffer, size);
}

void flush(const Communicator* owner) {
  const Flush task(owner);
  process().wait_until([&] { return task.has_ended(); });
}

void iflush(const Communicator* owner, MPI_Request* request) {
  MPI_Request& handle = at(request, "request");
  const auto task = objects::make<Flush>(owner);
  process().launch(*task);
  handle = process().handles.give(*task);
}

void detach(const Communicator* owner, void* buffer_addr, auto* size) {
  const std::shared_ptr<SendBuffer> buffer = attached_to(owner);
  at(static_cast<void**>(buffer_addr), "buffer_addr") = buffer ? buffer->address() : nullptr;
  store_count(size, buffer ? static_cast<MPI_Count>(buffer->size()) : 0, "size");
  release_send_buffer(owner);
}

void attach_to_process(void* buffer, MPI_Count size) { attach(nullptr, buffer, size); }
void flush_process() { flush(nullptr); }
void iflush_process(MPI_Request* request) { iflush(nullptr, request); }
void detach_from_process(void* buffer_addr, auto* size) { detach(nullptr, buffer_addr, size); }
void attach_to_comm(MPI_Comm comm, void* buffer, MPI_Count size) { attach(&communicator_of(comm), buffer, size); }
void flush_comm(MPI_Comm comm) { flush(&communicator_of(comm)); }
void iflush_comm(MPI_Comm comm, MPI_Request* request) { iflush(&communicator_of(comm), request); }
void detach_from_comm(MPI_Comm comm, void* buffer_addr, auto* size) {
  detach(&communicator_of(comm), buffer_addr, size);
}

}  // namespace

void release_send_buffer(const Communicator* communicator) {
  const Flush task(communicator);
  process().send_buffers.erase(communicator);
  process().wait_until([&] { return task.has_ended(); });
}

VERBATIM_EXPORT_WITH_C(Buffer_attach, 2, attach_to_process)
VERBATIM_EXPORT_WITH_C(Buffer_detach, 2, detach_from_process)
VERBATIM_EXPORT(Buffer_flush, 0, flush_process)
VERBATIM_EXPORT(Buffer_iflush, 1, iflush_process)
VERBATIM_EXPORT_WITH_C(Comm_attach_buffer, 3, attach_to_comm)
VERBATIM_EXPORT_WITH_C(Comm_detach_buffer, 3, detach_from_comm)
VERBATIM_EXPORT(Comm_flush_buffer, 1, flush_comm)
VERBATIM_EXPORT(Comm_iflush_buffer, 2, iflush_comm)

}  // namespace verbatim::api
