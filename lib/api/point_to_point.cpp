// Sends and receives. A ready send is a standard one: an advert already tells the sender that the receive is there.
#include "lib/api/bindings.hpp"
#include "lib/api/endpoints.hpp"
#include "lib/api/plain_send.hpp"
#include "lib/runtime/messages.hpp"

namespace verbatim::api {
namespace {

using runtime::ReceiveRequest;
using runtime::SendMode;
using runtime::SendRequest;

template <SendMode mode>
[[gnu::always_inline]] inline void send(const void* buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                                        MPI_Comm comm) {
  const Endpoint to = destination(buf, count, datatype, dest, tag, comm);
  if (!try_finish_send_at_once(process(), to, mode)) send_and_wait(process(), to, mode);
}

template <SendMode mode>
[[gnu::always_inline]] inline void isend(const void* buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                                         MPI_Comm comm, MPI_Request* request) {
  const Endpoint to = destination(buf, count, datatype, dest, tag, comm);
  MPI_Request& handle = at(request, "request");
  if (try_finish_send_at_once(process(), to, mode)) {
    handle = process().requests.finished_send;
    return;
  }
  SendRequest& pending = SendRequest::obtain(process(), to);
  pending.mode = mode;
  pending.begin(process(), to);
  handle = process().handles.lend(pending);
}

template <SendMode mode>
void send_init(const void* buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
               MPI_Request* request) {
  const Endpoint to = destination(buf, count, datatype, dest, tag, comm);
  MPI_Request& handle = at(request, "request");
  SendRequest& persistent = SendRequest::obtain(process(), to);
  persistent.mode = mode;
  persistent.make_persistent(to);
  handle = process().handles.lend(persistent);
}

[[gnu::always_inline]] inline void receive(void* buf, MPI_Count count, MPI_Datatype datatype, int source, int tag,
                                           MPI_Comm comm, MPI_Status* status) {
  const Endpoint from = origin(buf, count, datatype, source, tag, comm);
  const Ref<Datatype> held = from.type_to_hold();
  protocols::Receive operation;
  start_receive(process(), operation, from);
  process().progress.wait_until([&] { return operation.done; });
  runtime::report(operation, held, status);
}

[[gnu::always_inline]] inline void ireceive(void* buf, MPI_Count count, MPI_Datatype datatype, int source, int tag,
                                            MPI_Comm comm, MPI_Request* request) {
  const Endpoint from = origin(buf, count, datatype, source, tag, comm);
  MPI_Request& handle = at(request, "request");
  ReceiveRequest& pending = ReceiveRequest::obtain(process(), from);
  start_receive(process(), pending.operation, from);
  handle = process().handles.lend(pending);
}

void receive_init(void* buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                  MPI_Request* request) {
  const Endpoint from = origin(buf, count, datatype, source, tag, comm);
  MPI_Request& handle = at(request, "request");
  ReceiveRequest& persistent = ReceiveRequest::obtain(process(), from);
  persistent.make_persistent(from);
  handle = process().handles.lend(persistent);
}

/// The last argument tells the blocking form from the other.
void exchange(const Endpoint& to, const Endpoint& from, bool replaces, MPI_Status* status) {
  runtime::SendReceive both(process(), to, from, replaces);
  process().progress.wait_until([&] { return both.has_ended(); });
  both.report(status);
}

void exchange(const Endpoint& to, const Endpoint& from, bool replaces, MPI_Request* request) {
  MPI_Request& handle = at(request, "request");
  const auto both = objects::make<runtime::SendReceive>(process(), to, from, replaces);
  process().progress.launch(*both);
  handle = process().handles.give(*both);
}

void sendrecv(const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int dest, int sendtag, void* recvbuf,
              MPI_Count recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm, auto* outcome) {
  exchange(destination(sendbuf, sendcount, sendtype, dest, sendtag, comm),
           origin(recvbuf, recvcount, recvtype, source, recvtag, comm), false, outcome);
}

void sendrecv_replace(void* buf, MPI_Count count, MPI_Datatype datatype, int dest, int sendtag, int source, int recvtag,
                      MPI_Comm comm, auto* outcome) {
  exchange(destination(buf, count, datatype, dest, sendtag, comm), origin(buf, count, datatype, source, recvtag, comm),
           true, outcome);
}

[[gnu::noinline]] int ordinary_send(VERBATIM_PARAMETERS(Send, 6)) {
  VERBATIM_ENTER(running, Send, 6, send<SendMode::standard>(VERBATIM_ARGUMENTS(6)));
}

[[gnu::noinline]] int ordinary_isend(VERBATIM_PARAMETERS(Isend, 7)) {
  VERBATIM_ENTER(running, Isend, 7, isend<SendMode::standard>(VERBATIM_ARGUMENTS(7)));
}

const void* address_in_c(const void* buf) {
  return !is_special_in_fortran(buf) ? buf : buf == &verbatim_sentinels_.bottom ? MPI_BOTTOM : MPI_IN_PLACE;
}

template <class Handle>
Handle handle_at(const int* number) {
  return reinterpret_cast<Handle>(std::uintptr_t{static_cast<unsigned>(*number)});
}

[[gnu::always_inline]] inline bool try_plain_send_for_fortran(const void* buf, int count, MPI_Datatype datatype,
                                                              int dest, int tag, MPI_Comm comm) {
  return process().lock.try_briefly([&]() __attribute__((always_inline)) {
    return try_plain_send_locked<is_special_in_fortran>(buf, count, datatype, dest, tag, comm);
  });
}

[[gnu::noinline]] int ordinary_send_for_fortran(const void* buf, int count, MPI_Datatype datatype, int dest, int tag,
                                                MPI_Comm comm) {
  return ordinary_send(address_in_c(buf), count, datatype, dest, tag, comm);
}

}  // namespace

void verbatim_fortran_Send(const void* buf, const int* count, const int* datatype, const int* dest, const int* tag,
                           const int* comm, int* ierror) {
  // In memory, these leave their registers to the short way.
  const int* const volatile kept_count = count, * const volatile kept_datatype = datatype, * const volatile kept_comm = comm;
  const int to = *dest, label = *tag;
  if (try_plain_send_for_fortran(buf, *count, handle_at<MPI_Datatype>(datatype), to, label, handle_at<MPI_Comm>(comm)))
      [[likely]] {
    if (ierror) *ierror = MPI_SUCCESS;
    return;
  }
  const int code = ordinary_send_for_fortran(buf, *kept_count, handle_at<MPI_Datatype>(kept_datatype), to, label,
                                             handle_at<MPI_Comm>(kept_comm));
  if (ierror) *ierror = code;
}

void verbatim_fortran_Isend(const void* buf, const int* count, const int* datatype, const int* dest, const int* tag,
                            const int* comm, int* request, int* ierror) {
  int code = MPI_SUCCESS;
  if (try_plain_send_for_fortran(buf, *count, handle_at<MPI_Datatype>(datatype), *dest, *tag,
                                 handle_at<MPI_Comm>(comm))) {
    *request = objects::number_of(process().requests.finished_send);
  } else {
    MPI_Request made = MPI_REQUEST_NULL;
    code = ordinary_isend(address_in_c(buf), *count, handle_at<MPI_Datatype>(datatype), *dest, *tag,
                          handle_at<MPI_Comm>(comm), &made);
    *request = objects::number_of(made);
  }
  if (ierror) *ierror = code;
}

VERBATIM_DEFINE(int, Send)(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
  // In memory, these leave their registers to the short way.
  const volatile auto kept_datatype = datatype;
  const volatile auto kept_comm = comm;
  if (try_plain_send(buf, count, datatype, dest, tag, comm)) [[likely]]
    return MPI_SUCCESS;
  return ordinary_send(buf, count, kept_datatype, dest, tag, kept_comm);
}

VERBATIM_DEFINE(int, Isend)(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                            MPI_Request* request) {
  if (!request || !try_plain_send(buf, count, datatype, dest, tag, comm)) {
    return ordinary_isend(buf, count, datatype, dest, tag, comm, request);
  }
  *request = process().requests.finished_send;
  return MPI_SUCCESS;
}

VERBATIM_EXPORT(Send_c, 6, send<SendMode::standard>)
VERBATIM_EXPORT_WITH_C(Rsend, 6, send<SendMode::standard>)
VERBATIM_EXPORT_WITH_C(Ssend, 6, send<SendMode::synchronous>)
VERBATIM_EXPORT_WITH_C(Bsend, 6, send<SendMode::buffered>)
VERBATIM_EXPORT(Isend_c, 7, isend<SendMode::standard>)
VERBATIM_EXPORT_WITH_C(Irsend, 7, isend<SendMode::standard>)
VERBATIM_EXPORT_WITH_C(Issend, 7, isend<SendMode::synchronous>)
VERBATIM_EXPORT_WITH_C(Ibsend, 7, isend<SendMode::buffered>)
VERBATIM_EXPORT_WITH_C(Send_init, 7, send_init<SendMode::standard>)
VERBATIM_EXPORT_WITH_C(Rsend_init, 7, send_init<SendMode::standard>)
VERBATIM_EXPORT_WITH_C(Ssend_init, 7, send_init<SendMode::synchronous>)
VERBATIM_EXPORT_WITH_C(Bsend_init, 7, send_init<SendMode::buffered>)
VERBATIM_EXPORT_WITH_C(Recv, 7, receive)
VERBATIM_EXPORT_WITH_C(Irecv, 7, ireceive)
VERBATIM_EXPORT_WITH_C(Recv_init, 7, receive_init)
VERBATIM_EXPORT_WITH_C(Sendrecv, 12, sendrecv)
VERBATIM_EXPORT_WITH_C(Isendrecv, 12, sendrecv)
VERBATIM_EXPORT_WITH_C(Sendrecv_replace, 9, sendrecv_replace)
VERBATIM_EXPORT_WITH_C(Isendrecv_replace, 9, sendrecv_replace)

}  // namespace verbatim::api
