// Sends and receives in their blocking, non-blocking and persistent forms.
#pragma once

#include <algorithm>

#include "lib/objects/device_buffers.hpp"
#include "lib/runtime/check.hpp"
#include "lib/runtime/endpoint.hpp"
#include "lib/runtime/process.hpp"
#include "lib/runtime/request.hpp"

namespace verbatim::runtime {

enum class SendMode { standard, synchronous, buffered };

/// Returns true if the send is over already, as a small, a buffered or a null one is.
bool try_finish_send_at_once(Process& process, const Endpoint& to, SendMode mode);
void send_buffered(Process& process, const Endpoint& to);
void send_and_wait(Process& process, const Endpoint& to, SendMode mode);

/// Starts it on the message if one is given, and otherwise posts it.
[[gnu::always_inline]] inline void start_receive(Process& process, protocols::Receive& receive, const Endpoint& from,
                                                 protocols::Arrival* matched = nullptr) {
  // Field by field, since reading two with one load would wait for the stores that have just made them.
  receive.selector = {from.selector.context, from.selector.peer, from.selector.tag};
  receive.buffer = from.buffer.slice(0, from.buffer.size());
  receive.description = from.type;
  if (from.is_null) [[unlikely]] {
    receive.message = message_from_null;
    receive.cancelled = receive.has_failed = false;
    receive.complete();
  } else if (matched) {
    process.engine().start(receive, *matched);
  } else {
    process.engine().start(receive);
  }
}

inline void check_device(const protocols::Operation& operation) {
  if (operation.has_failed) [[unlikely]]
    objects::fail_on_device();
}
[[noreturn]] void fail_truncated(const protocols::Receive& receive);
/// Throws if the message ends inside one of the type's basic elements, which shows that it was sent as another type.
void check_whole_elements(const protocols::Receive& receive, const objects::Datatype& type);

/// `held` is the receive's type if its buffer is not contiguous.
inline void report(const protocols::Receive& receive, const objects::Ref<objects::Datatype>& held, MPI_Status* status) {
  const protocols::MessageInfo& message = receive.cancelled ? no_message : receive.message;
  fill(status, {message.source_rank, message.tag, std::min(message.size, receive.buffer.size())}, receive.cancelled);
  check_device(receive);
  if (receive.is_truncated()) [[unlikely]]
    fail_truncated(receive);
  if (held && message.size != receive.buffer.size() && !receive.cancelled) [[unlikely]]
    check_whole_elements(receive, *held);
}

/// A request for one send or receive. Once disposed of, it waits among the rank's spares.
template <class Derived, class Operation>
class MessageRequest : public Request {
 public:
  MessageRequest() : Request(operation.done) {}

  [[gnu::always_inline]] static Derived& obtain(Process& process, const Endpoint& endpoint) {
    std::vector<Derived*>& spares = Derived::spares(process);
    if (spares.empty()) [[unlikely]]
      add_spare(process);
    Derived& request = *spares.back();
    spares.pop_back();
    request.set_kind(kind);
    request.communicator = *endpoint.communicator;
    request.type_ = endpoint.type_to_hold();
    request.is_active = true;
    return request;
  }

  void make_persistent(const Endpoint& endpoint) {
    endpoint_ = endpoint;
    persistent_type_ = endpoint.type;
    is_persistent = operation.done = true;
    is_active = false;
  }

  void cancel(Process& process) final { process.engine().cancel(operation); }

  void dispose(Process& process) final {
    set_kind(objects::Kind::none);
    process.handles.renumber(*this);
    if (is_persistent) [[unlikely]] {
      is_persistent = false;
      persistent_type_ = {};
    }
    communicator = {};
    type_ = {};
    Derived::spares(process).push_back(static_cast<Derived*>(this));
  }

  Operation operation;

 protected:
  Endpoint endpoint_{};
  objects::Ref<objects::Datatype> type_;

 private:
  [[gnu::noinline]] static void add_spare(Process& process) {
    const auto fresh = objects::make<Derived>();
    process.handles.give(*fresh);
    Derived::spares(process).push_back(fresh.get());
  }

  /// The check mode reads it at each start.
  objects::Ref<objects::Datatype> persistent_type_;
};

class SendRequest final : public MessageRequest<SendRequest, protocols::Send> {
 public:
  static std::vector<SendRequest*>& spares(Process& process) { return process.requests.spare_sends; }

  void begin(Process& process, const Endpoint& to) {
    to.prepare(operation);
    operation.synchronous = mode == SendMode::synchronous;
    check_ = process.job->check.get();
    process.engine().start(operation);
  }
  void start(Process& process) override {
    operation.cancelled = operation.has_failed = false;
    check_ = nullptr;
    if (!try_finish_send_at_once(process, endpoint_, mode)) begin(process, endpoint_);
  }
  void report(MPI_Status* status) override {
    fill(status, no_message, operation.cancelled);
    check_device(operation);
    // The program must leave the buffer alone until now, however early the engine was done with it.
    if (check_) [[unlikely]]
      std::exchange(check_, nullptr)->verify_unchanged(operation);
  }

  SendMode mode = SendMode::standard;

 private:
  Check* check_ = nullptr;
};

class ReceiveRequest final : public MessageRequest<ReceiveRequest, protocols::Receive> {
 public:
  static std::vector<ReceiveRequest*>& spares(Process& process) { return process.requests.spare_receives; }

  void start(Process& process) override { start_receive(process, operation, endpoint_); }
  void report(MPI_Status* status) override { runtime::report(operation, type_, status); }
};

class FinishedSend final : public Request {
 public:
  FinishedSend() : Request(always) {}
  void cancel(Process& /*process*/) override {}
  void dispose(Process& /*process*/) override {}

 private:
  static constexpr bool always = true;
};

/// A send and a receive at once. With `replaces` they have one buffer, and a copy of it is sent.
class SendReceive final : public Task {
 public:
  SendReceive(Process& process, Endpoint to, const Endpoint& from, bool replaces);

  bool advance(Process& /*process*/) override { return has_ended(); }
  bool has_ended() const { return send_.done && receive_.done; }
  void report(MPI_Status* status) override {
    runtime::report(receive_, receive_type_, status);
    check_device(send_);
  }

 private:
  protocols::Send send_;
  protocols::Receive receive_;
  protocols::Bytes copy_;
  objects::Ref<objects::Datatype> send_type_;
  objects::Ref<objects::Datatype> receive_type_;
};

/// What a matched probe found.
struct Message : objects::Object {
  using Handle = MPI_Message;
  static constexpr objects::Kind kind = objects::Kind::message;
  Message(protocols::Arrival& found, objects::Communicator& on) : Object(kind), arrival(&found), communicator(on) {}

  protocols::Arrival* arrival;
  objects::Ref<objects::Communicator> communicator;
};

inline bool try_finish_send_at_once(Process& process, const Endpoint& to, SendMode mode) {
  if (to.is_null) [[unlikely]]
    return true;
  if (mode == SendMode::buffered) send_buffered(process, to);
  if (mode != SendMode::standard) return mode == SendMode::buffered;
  return process.engine().try_send_short(to.selector, to.communicator->rank(), to.buffer);
}

}  // namespace verbatim::runtime
