// MPICH's streams, their communicators, and the sends and receives that go on them.
#include <charconv>

#include "lib/api/endpoints.hpp"
#include "lib/api/extension.hpp"
#include "lib/runtime/creation.hpp"
#include "lib/runtime/gpu/stream.hpp"
#include "lib/runtime/window_memory.hpp"
#include "lib/system/text.hpp"

namespace verbatim::api {
namespace {

using runtime::EnqueuedMessage;
using runtime::Stream;

// Streams

Stream& stream_of(MPIX_Stream handle) {
  auto* stream = process().handles.find<Stream>(handle);
  if (!stream || stream->user_references() == 0) fail(MPI_ERR_ARG, "stream is null, freed or never made");
  return *stream;
}

/// Two digits for each byte, in the order of memory.
int set_hexadecimal(MPI_Info info, const char* key, const void* value, int size) {
  std::string text;
  const int code = enter<When::any_time>("MPIX_Info_set_hex", MPI_COMM_NULL, [&] {
    for (const unsigned byte : array_at(static_cast<const unsigned char*>(value), size, "value"))
      text.append({"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]});
  });
  return code == MPI_SUCCESS ? PMPI_Info_set(info, key, text.c_str()) : code;
}

cuda::Stream parse_cuda_stream(const std::string* value) {
  const std::string_view text = value ? system::trim(*value) : "";
  std::uint64_t reversed = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), reversed, 16);
  if (text.size() != 2 * sizeof reversed || end != text.end() || error != std::errc())
    fail(MPI_ERR_INFO_VALUE, "info must have a \"value\" that MPIX_Info_set_hex made from a cudaStream_t");
  return reinterpret_cast<cuda::Stream>(__builtin_bswap64(reversed));
}

void create_stream(MPI_Info info, MPIX_Stream* handle) {
  at(handle, "stream") = MPIX_STREAM_NULL;
  const objects::Hints& hints = hints_of(info);
  const auto stream = objects::make<Stream>();
  if (const std::string* text = hints.get("type")) {
    const std::string type = system::lower_case(system::trim(*text));
    if (type != "cudastream_t" && type != "custream")
      fail(MPI_ERR_INFO_VALUE, "the stream's type is \"", text->c_str(), "\", and must be cudaStream_t");
    const cuda::Stream given = parse_cuda_stream(hints.get("value"));
    stream->steps = with_device([&] { return std::make_shared<runtime::StreamSteps>(process(), given); });
  }
  *handle = process().handles.give(*stream);
}

void free_stream(MPIX_Stream* handle) {
  const Ref<Stream> stream = stream_of(at(handle, "stream"));
  objects::Handles::take_back(*stream);
  *handle = MPIX_STREAM_NULL;
  if (stream->steps) stream->steps->check();
}

void progress_stream(MPIX_Stream handle) {
  if (handle != MPIX_STREAM_NULL) stream_of(handle);
  process().progress.test();
}

// Communicators

void create_multiplex(MPI_Comm comm, int count, const MPIX_Stream* handles, MPI_Comm* newcomm) {
  at(newcomm, "newcomm") = MPI_COMM_NULL;
  Communicator& parent = intracommunicator_of(comm);
  const auto streams = std::make_shared<runtime::Streams>();
  for (MPIX_Stream handle : array_at(handles, count, "streams"))
    streams->own.emplace_back(handle == MPIX_STREAM_NULL ? nullptr : &stream_of(handle));
  if (count == 0) streams->own.emplace_back();
  streams->counts = runtime::gather_from_all(process(), parent, std::max(count, 1), [] {});
  streams->most = std::ranges::max(streams->counts);
  constexpr int most_streams = 64;
  if (streams->most > most_streams)
    fail(MPI_ERR_ARG, "a rank gives ", streams->most, " streams, but a communicator takes at most ", most_streams);

  const Ref<Communicator> made = runtime::split(process(), parent, 0, 0);
  while (std::ssize(streams->duplicates) + 1 < streams->most * streams->most)
    streams->duplicates.push_back(runtime::split(process(), parent, 0, 0));
  made->streams = streams;
  *newcomm = process().handles.give(*made);
}

void create_stream_comm(MPI_Comm comm, MPIX_Stream stream, MPI_Comm* newcomm) {
  create_multiplex(comm, 1, &stream, newcomm);
}

void get_stream(MPI_Comm comm, int index, MPIX_Stream* stream) {
  const auto& streams = communicator_of(comm).streams;
  const bool has_one = streams && index >= 0 && index < std::ssize(streams->own) && streams->own[index];
  at(stream, "stream") = has_one ? process().handles.lend(*streams->own[index]) : MPIX_STREAM_NULL;
}

// Messages between numbered streams

/// The communicator that carries them. The sender's rank may be a wildcard, and either may be null.
MPI_Comm between_streams(MPI_Comm comm, int sender, int source_index, int receiver, int dest_index) {
  const Communicator& communicator = communicator_of(comm);
  if (!communicator.streams) fail(MPI_ERR_COMM, "comm has no streams; make one with MPIX_Stream_comm_create_multiplex");
  const runtime::Streams& streams = *communicator.streams;
  for (const auto& [rank, index] : {std::pair(sender, source_index), std::pair(receiver, dest_index)}) {
    const int count = rank >= 0 && rank < communicator.size() ? streams.counts[rank] : streams.most;
    if (index < 0 || index >= count)
      fail(MPI_ERR_ARG, "a stream's index is ", index, ", but its rank has 0 to ", count - 1);
  }
  const int pair = source_index * streams.most + dest_index;
  if (pair == 0) return comm;
  Communicator& duplicate = *streams.duplicates[pair - 1];
  duplicate.errhandler = communicator.errhandler;
  return process().handles.lend(duplicate);
}

/// Makes the standard's call on that communicator, as an entry point of its own.
int call_between_streams(const char* name, bool is_send, int peer, MPI_Comm comm, int source_index, int dest_index,
                         auto call) {
  MPI_Comm carrier = MPI_COMM_NULL;
  const int code = enter<When::running>(name, comm, [&] {
    const int own = communicator_of(comm).rank();
    carrier = between_streams(comm, is_send ? own : peer, source_index, is_send ? peer : own, dest_index);
  });
  return code == MPI_SUCCESS ? call(carrier) : code;
}

// Messages on a CUDA stream

runtime::StreamSteps& steps_of(const Communicator& communicator) {
  const Stream* stream = communicator.streams ? communicator.streams->own.front().get() : nullptr;
  if (!stream || !stream->steps) fail(MPI_ERR_COMM, "comm has no CUDA stream; make one with MPIX_Stream_comm_create");
  stream->steps->check();
  return *stream->steps;
}

/// The last argument tells the blocking form from the other.
void enqueue(const Endpoint& endpoint, bool is_send, MPI_Status* status) {
  const auto message = objects::make<EnqueuedMessage>(endpoint, is_send);
  with_device([&] { steps_of(*endpoint.communicator).enqueue({message, {{message, status}}}); });
}

void enqueue(const Endpoint& endpoint, bool is_send, MPI_Request* request) {
  at(request, "request") = MPI_REQUEST_NULL;
  const auto message = objects::make<EnqueuedMessage>(endpoint, is_send);
  with_device([&] { steps_of(*endpoint.communicator).enqueue({message, {}}); });
  *request = process().handles.give(*message);
}

void enqueue_isend(const void* buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                   auto* outcome) {
  enqueue(destination(buf, count, datatype, dest, tag, comm), true, outcome);
}

void enqueue_send(auto... arguments) { enqueue_isend(arguments..., static_cast<MPI_Status*>(nullptr)); }

void enqueue_receive(void* buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                     auto* outcome) {
  enqueue(origin(buf, count, datatype, source, tag, comm), false, outcome);
}

void enqueue_waits(int count, MPI_Request* requests, MPI_Status* statuses) {
  const std::span handles = array_at(requests, count, "requests", MPI_ERR_COUNT);
  runtime::StreamStep step;
  runtime::StreamSteps* steps = nullptr;
  for (std::size_t index = 0; index < handles.size(); ++index) {
    MPI_Status* status = statuses ? statuses + index : nullptr;
    if (handles[index] == MPI_REQUEST_NULL) {
      runtime::fill(status, runtime::no_message);
      continue;
    }
    auto* message = dynamic_cast<EnqueuedMessage*>(&lookup<runtime::Request>(handles[index], "request"));
    if (!message) fail(MPI_ERR_REQUEST, "request did not come from MPIX_Isend_enqueue or MPIX_Irecv_enqueue");
    runtime::StreamSteps& own = steps_of(*message->communicator);
    if (steps && steps != &own)
      fail(MPI_ERR_REQUEST, "the requests are on different streams; wait for each stream's apart");
    steps = &own;
    step.awaits.emplace_back(message, status);
  }
  if (steps) with_device([&] { steps->enqueue(std::move(step)); });
  for (MPI_Request& handle : handles) {
    if (handle != MPI_REQUEST_NULL)
      lookup<runtime::Request>(std::exchange(handle, MPI_REQUEST_NULL), "request").dispose(process());
  }
}

void enqueue_wait(MPI_Request* request, MPI_Status* status) { enqueue_waits(1, request, status); }

}  // namespace

VERBATIM_DEFINE_EXTENSION(Info_set_hex, 4) { return set_hexadecimal(VERBATIM_ARGUMENTS(4)); }

#define VERBATIM_EXPORT_BETWEEN_STREAMS(name, arity, is_send, standard, ...)                    \
  VERBATIM_DEFINE_EXTENSION(name, arity) {                                                      \
    return call_between_streams("MPIX_" #name, is_send, a3, a5, a6, a7, [&](MPI_Comm carrier) { \
      return PMPI_##standard(a0, a1, a2, a3, a4, carrier __VA_OPT__(, ) __VA_ARGS__);           \
    });                                                                                         \
  }
VERBATIM_EXPORT_BETWEEN_STREAMS(Stream_send, 8, true, Send, )
VERBATIM_EXPORT_BETWEEN_STREAMS(Stream_send_c, 8, true, Send_c, )
VERBATIM_EXPORT_BETWEEN_STREAMS(Stream_isend, 9, true, Isend, a8)
VERBATIM_EXPORT_BETWEEN_STREAMS(Stream_isend_c, 9, true, Isend_c, a8)
VERBATIM_EXPORT_BETWEEN_STREAMS(Stream_recv, 9, false, Recv, a8)
VERBATIM_EXPORT_BETWEEN_STREAMS(Stream_recv_c, 9, false, Recv_c, a8)
VERBATIM_EXPORT_BETWEEN_STREAMS(Stream_irecv, 9, false, Irecv, a8)
VERBATIM_EXPORT_BETWEEN_STREAMS(Stream_irecv_c, 9, false, Irecv_c, a8)

VERBATIM_EXPORT_EXTENSION(Stream_create, 2, create_stream)
VERBATIM_EXPORT_EXTENSION(Stream_free, 1, free_stream)
VERBATIM_EXPORT_EXTENSION(Stream_progress, 1, progress_stream)
VERBATIM_EXPORT_EXTENSION(Stream_comm_create, 3, create_stream_comm)
VERBATIM_EXPORT_EXTENSION(Stream_comm_create_multiplex, 4, create_multiplex)
VERBATIM_EXPORT_EXTENSION(Comm_get_stream, 3, get_stream)
VERBATIM_EXPORT_EXTENSION_WITH_C(Send_enqueue, 6, enqueue_send)
VERBATIM_EXPORT_EXTENSION_WITH_C(Isend_enqueue, 7, enqueue_isend)
VERBATIM_EXPORT_EXTENSION_WITH_C(Recv_enqueue, 7, enqueue_receive)
VERBATIM_EXPORT_EXTENSION_WITH_C(Irecv_enqueue, 7, enqueue_receive)
VERBATIM_EXPORT_EXTENSION(Wait_enqueue, 2, enqueue_wait)
VERBATIM_EXPORT_EXTENSION(Waitall_enqueue, 3, enqueue_waits)

}  // namespace verbatim::api
