// Probes, and receives of the messages that matched probes set aside.
#include "lib/api/completion.hpp"
#include "lib/api/endpoints.hpp"
#include "lib/runtime/messages.hpp"

namespace verbatim::api {
namespace {

using runtime::Message;

/// Returns whether a message is there. With `message`, it also sets it aside.
bool look(int source, int tag, MPI_Comm comm, bool waits, MPI_Message* message, MPI_Status* status) {
  const Ref<Communicator> communicator = communicator_of(comm);
  const protocols::Selector selector = source_selector(*communicator, source, tag);
  if (source == MPI_PROC_NULL) {
    runtime::fill(status, runtime::message_from_null);
    if (message) *message = MPI_MESSAGE_NO_PROC;
    return true;
  }

  protocols::Engine& engine = process().engine();
  process().unanswered_probe = selector;
  if (waits) {
    process().progress.wait_until([&] { return engine.probe(selector) != nullptr; });
  } else if (!engine.probe(selector)) {
    process().progress.test();
  }
  protocols::Arrival* arrival = engine.probe(selector);
  if (message) *message = MPI_MESSAGE_NULL;
  if (!arrival) return false;
  process().unanswered_probe.reset();
  runtime::fill(status, arrival->message);
  if (message) {
    engine.set_aside(*arrival);
    *message = process().handles.give(*objects::make<Message>(*arrival, *communicator));
  }
  return true;
}

void probe(int source, int tag, MPI_Comm comm, MPI_Status* status) { look(source, tag, comm, true, nullptr, status); }

void iprobe(int source, int tag, MPI_Comm comm, int* flag, MPI_Status* status) {
  int& found = at(flag, "flag");
  found = look(source, tag, comm, false, nullptr, status);
}

void mprobe(int source, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* status) {
  look(source, tag, comm, true, &at(message, "message"), status);
}

void improbe(int source, int tag, MPI_Comm comm, int* flag, MPI_Message* message, MPI_Status* status) {
  int& found = at(flag, "flag");
  found = look(source, tag, comm, false, &at(message, "message"), status);
}

runtime::ReceiveRequest& start_matched(void* buf, MPI_Count count, MPI_Datatype datatype, MPI_Message* handle) {
  Message* message = at(handle, "message") == MPI_MESSAGE_NO_PROC ? nullptr : &lookup<Message>(*handle, "message");
  Communicator* communicator = message ? message->communicator.get() : process().self;
  const Endpoint from = on_behalf_of(communicator, [&]() -> Endpoint {
    Datatype& type = message_type(datatype, count);
    return {buffer_of(buf, count, type), message ? message->arrival->selector : protocols::Selector{}, !message, &type,
            communicator};
  });

  auto& request = runtime::ReceiveRequest::obtain(process(), from);
  start_receive(process(), request.operation, from, message ? message->arrival : nullptr);
  if (message) objects::Handles::take_back(*message);
  *handle = MPI_MESSAGE_NULL;
  return request;
}

void imrecv(void* buf, MPI_Count count, MPI_Datatype datatype, MPI_Message* message, MPI_Request* request) {
  MPI_Request& handle = at(request, "request");
  handle = process().handles.lend(start_matched(buf, count, datatype, message));
}

void mrecv(void* buf, MPI_Count count, MPI_Datatype datatype, MPI_Message* message, MPI_Status* status) {
  MPI_Request request = process().handles.lend(start_matched(buf, count, datatype, message));
  wait(&request, status);
}

}  // namespace

VERBATIM_EXPORT(Probe, 4, probe)
VERBATIM_EXPORT(Iprobe, 5, iprobe)
VERBATIM_EXPORT(Mprobe, 5, mprobe)
VERBATIM_EXPORT(Improbe, 6, improbe)
VERBATIM_EXPORT_WITH_C(Mrecv, 5, mrecv)
VERBATIM_EXPORT_WITH_C(Imrecv, 5, imrecv)

}  // namespace verbatim::api
