#include "lib/runtime/partitioned.hpp"

#include <ranges>

#include "lib/api/endpoints.hpp"

namespace verbatim::api {
namespace {

using runtime::PartitionedReceive;
using runtime::PartitionedSend;

MPI_Count total_count(int partitions, MPI_Count count) {
  if (partitions < 0) fail(MPI_ERR_ARG, "partitions is ", partitions, ", and must not be negative");
  MPI_Count total = 0;
  if (count < 0 || __builtin_mul_overflow(count, partitions, &total)) fail_bad_count(count, "count");
  return total;
}

template <class Side>
void init(const Endpoint& endpoint, int rank, int partitions, MPI_Info info, MPI_Request* request) {
  hints_of(info);
  MPI_Request& handle = at(request, "request");
  const auto make = [&] { return objects::make<Side>(process(), endpoint, rank, partitions); };
  handle = process().handles.give(*with_memory_for("so many partitions", make));
}

void send_init(const void* buf, int partitions, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
               MPI_Comm comm, MPI_Info info, MPI_Request* request) {
  init<PartitionedSend>(destination(buf, total_count(partitions, count), datatype, dest, tag, comm), dest, partitions,
                        info, request);
}

void receive_init(void* buf, int partitions, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                  MPI_Info info, MPI_Request* request) {
  check_tag(tag);
  if (source == MPI_ANY_SOURCE)
    fail(MPI_ERR_RANK, "source is MPI_ANY_SOURCE, but a partitioned receive names its sender");
  init<PartitionedReceive>(origin(buf, total_count(partitions, count), datatype, source, tag, comm), source, partitions,
                           info, request);
}

template <class... Parts>
[[noreturn]] void fail_on(const runtime::Request& request, int error_class, Parts... parts) {
  objects::Error error(error_class, objects::text_of(parts...));
  error.owner = request.communicator.get();
  throw std::move(error);
}

template <class Side>
Side& side_of(MPI_Request handle, const char* maker) {
  auto& request = lookup<runtime::Request>(handle, "request");
  auto* side = dynamic_cast<Side*>(&request);
  if (!side) fail_on(request, MPI_ERR_REQUEST, "request did not come from ", maker);
  return *side;
}

void check_partition(const runtime::Partitioned& request, MPI_Count partition) {
  if (partition >= 0 && partition < request.partitions()) return;
  fail_on(request, MPI_ERR_ARG, "partition is ", partition, ", but the partitions are 0 to ", request.partitions() - 1);
}

void mark_ready(MPI_Request handle, const auto& partitions) {
  auto& send = side_of<PartitionedSend>(handle, "MPI_Psend_init");
  if (!send.is_active) fail_on(send, MPI_ERR_REQUEST, "request is not active; call MPI_Start first");
  for (const MPI_Count partition : partitions) check_partition(send, partition);
  for (const MPI_Count partition : partitions) {
    if (send.is_ready(static_cast<int>(partition)))
      fail_on(send, MPI_ERR_ARG, "partition ", partition, " is ready already");
    send.mark_ready(process(), static_cast<int>(partition));
  }
}

void ready_range(int low, int high, MPI_Request request) {
  if (low > high) fail(MPI_ERR_ARG, "partition_low is above partition_high");
  mark_ready(request, std::views::iota(MPI_Count{low}, MPI_Count{high} + 1));
}

void ready(int partition, MPI_Request request) { ready_range(partition, partition, request); }
void ready_list(int length, const int* partitions, MPI_Request request) {
  mark_ready(request, array_at(partitions, length, "partitions"));
}

void arrived(MPI_Request request, int partition, int* flag) {
  at(flag, "flag") = 1;
  if (request == MPI_REQUEST_NULL) return;
  const auto& receive = side_of<PartitionedReceive>(request, "MPI_Precv_init");
  check_partition(receive, partition);
  if (!receive.has_arrived(partition)) process().progress.test();
  *flag = receive.has_arrived(partition);
}

}  // namespace

VERBATIM_EXPORT_WITH_C(Psend_init, 9, send_init)
VERBATIM_EXPORT_WITH_C(Precv_init, 9, receive_init)
VERBATIM_EXPORT(Pready, 2, ready)
VERBATIM_EXPORT(Pready_range, 3, ready_range)
VERBATIM_EXPORT(Pready_list, 3, ready_list)
VERBATIM_EXPORT(Parrived, 3, arrived)

}  // namespace verbatim::api
