// Attaching, flushing and detaching the memory for buffered sends. A null owner stands for the process.
#include "lib/api/buffers.hpp"

#include "lib/api/sessions.hpp"

namespace verbatim::api {
namespace {

using runtime::SendBuffer;

std::shared_ptr<SendBuffer> attached_to(const objects::Object* owner) {
  const auto found = process().requests.send_buffers.find(owner);
  return found == process().requests.send_buffers.end() ? nullptr : found->second;
}

/// Done when the messages that were in the buffer at its start have left.
class Flush final : public runtime::Task {
 public:
  explicit Flush(const objects::Object* owner)
      : buffer_(attached_to(owner)), messages_(buffer_ ? buffer_->messages() : 0) {
    if (buffer_) buffer_->waiters.push_back(this);
  }
  ~Flush() override {
    if (buffer_) std::erase(buffer_->waiters, this);
  }

  bool has_ended() const { return !buffer_ || buffer_->has_sent(messages_); }
  bool advance(runtime::Process& /*process*/) override { return has_ended(); }

 private:
  std::shared_ptr<SendBuffer> buffer_;
  std::uint64_t messages_;
};

void attach(const objects::Object* owner, void* buffer, MPI_Count size) {
  if (buffer == MPI_BUFFER_AUTOMATIC) size = 0;
  if (size < 0) fail(MPI_ERR_ARG, "size is ", size, ", and must not be negative");
  if (!buffer && size > 0) fail(MPI_ERR_BUFFER, "buffer is a null pointer");
  if (attached_to(owner)) fail(MPI_ERR_BUFFER, "a buffer is attached already; detach it first");
  process().requests.send_buffers[owner] = std::make_shared<SendBuffer>(buffer, size, bytes_at(buffer, size).kind());
}

void flush(const objects::Object* owner) {
  Flush task(owner);
  process().progress.wait_until([&] { return task.has_ended(); });
}

void iflush(const objects::Object* owner, MPI_Request* request) {
  MPI_Request& handle = at(request, "request");
  const auto task = objects::make<Flush>(owner);
  process().progress.launch(*task);
  handle = process().handles.give(*task);
}

void detach(const objects::Object* owner, void* buffer_addr, auto* size) {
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
void attach_to_session(Session& session, void* buffer, MPI_Count size) { attach(&session, buffer, size); }
void flush_session(Session& session) { flush(&session); }
void iflush_session(Session& session, MPI_Request* request) { iflush(&session, request); }
template <class Count>
void detach_from_session(Session& session, void* buffer_addr, Count* size) {
  detach(&session, buffer_addr, size);
}

}  // namespace

void release_send_buffer(const objects::Object* owner) {
  Flush task(owner);
  process().requests.send_buffers.erase(owner);
  process().progress.wait_until([&] { return task.has_ended(); });
}

VERBATIM_EXPORT_WITH_C(Buffer_attach, 2, attach_to_process)
VERBATIM_EXPORT_WITH_C(Buffer_detach, 2, detach_from_process)
VERBATIM_EXPORT(Buffer_flush, 0, flush_process)
VERBATIM_EXPORT(Buffer_iflush, 1, iflush_process)
VERBATIM_EXPORT_WITH_C(Comm_attach_buffer, 3, attach_to_comm)
VERBATIM_EXPORT_WITH_C(Comm_detach_buffer, 3, detach_from_comm)
VERBATIM_EXPORT(Comm_flush_buffer, 1, flush_comm)
VERBATIM_EXPORT(Comm_iflush_buffer, 2, iflush_comm)
VERBATIM_EXPORT_WITH_C(Session_attach_buffer, 3, in_session<attach_to_session>)
VERBATIM_EXPORT(Session_detach_buffer, 3, in_session<detach_from_session<int>>)
VERBATIM_EXPORT(Session_detach_buffer_c, 3, in_session<detach_from_session<MPI_Count>>)
VERBATIM_EXPORT(Session_flush_buffer, 1, in_session<flush_session>)
VERBATIM_EXPORT(Session_iflush_buffer, 2, in_session<iflush_session>)

}  // namespace verbatim::api
