// Runs the ordinary MPI tests with device buffers. Through the profiling interface, it gives each buffer of a call a
// shadow on the GPU, and merges the two when the call or its request ends.
#include <map>

#include "lib/api/entry.hpp"
#include "tests/cuda/shadow.hpp"

namespace verbatim::tests {
namespace {

/// The driver is then there at MPI_Init, as it is on a GPU's host.
const cuda::Context context_before_main = gpu::context();

std::multimap<MPI_Request, Shadows> of_requests;
std::map<MPI_Win, Shadows> of_windows;
/// The buffers of one-sided operations, by window and target.
std::multimap<std::pair<MPI_Win, int>, Shadows> of_origins;

/// A test looks at its window after any call that could tell it of a change.
int meet(auto call) {
  for (const auto& [win, memory] : of_windows) memory.merge();
  const int code = call();
  for (const auto& [win, memory] : of_windows) memory.merge();
  return code;
}

/// `body` gets the shadows and the `PMPI_` function. If the last argument is a request, they last as long as that.
template <class... Arguments>
int with_shadows(auto body, int (*function)(Arguments...), std::type_identity_t<Arguments>... arguments) {
  Shadows shadows;
  const int code = meet([&] { return body(shadows, function, arguments...); });
  const auto last = std::get<sizeof...(arguments) - 1>(std::tuple(arguments...));
  if constexpr (std::is_same_v<decltype(last), MPI_Request* const>) {
    if (code == MPI_SUCCESS) of_requests.emplace(*last, shadows);
  } else {
    shadows.merge();
  }
  return code;
}

/// Merges those of the requests that have ended or, with `is_starting`, are about to begin.
int completing(int count, const MPI_Request* requests, bool is_starting, auto call) {
  const std::vector<MPI_Request> before(requests, requests + std::max(count, 0));
  const int code = is_starting ? MPI_SUCCESS : call();
  for (std::size_t index = 0; index < before.size(); ++index) {
    const auto [first, last] = of_requests.equal_range(before[index]);
    int has_ended = requests[index] == MPI_REQUEST_NULL;
    if (!has_ended && first != last) PMPI_Request_get_status(before[index], &has_ended, MPI_STATUS_IGNORE);
    for (auto entry = first; has_ended && entry != last; ++entry) entry->second.merge();
    if (requests[index] == MPI_REQUEST_NULL) of_requests.erase(first, last);
  }
  return is_starting ? call() : code;
}

// Messages and packing

constexpr auto one_buffer = [](Shadows& shadows, auto call, const void* buffer, auto count, MPI_Datatype type,
                               auto... rest) { return call(shadows.add(buffer, count, type), count, type, rest...); };
constexpr auto partitions = [](Shadows& shadows, auto call, const void* buffer, int parts, auto count,
                               MPI_Datatype type, auto... rest) {
  return call(shadows.add(buffer, parts * count, type), parts, count, type, rest...);
};
constexpr auto two_buffers = [](Shadows& shadows, auto call, const void* sent, int count, MPI_Datatype type, int to,
                                int tag, void* received, int room, MPI_Datatype other, auto... rest) {
  return call(shadows.add(sent, count, type), count, type, to, tag, shadows.add(received, room, other), room, other,
              rest...);
};
constexpr auto pack = [](Shadows& shadows, auto call, const void* data, auto count, MPI_Datatype type, void* packed,
                         auto size, auto... rest) {
  return call(shadows.add(data, count, type), count, type, shadows.add(packed, size, MPI_BYTE), size, rest...);
};
constexpr auto unpack = [](Shadows& shadows, auto call, const void* packed, auto size, auto* position, void* data,
                           auto count, MPI_Datatype type, auto... rest) {
  return call(shadows.add(packed, size, MPI_BYTE), size, position, shadows.add(data, count, type), count, type,
              rest...);
};
template <auto body>
constexpr auto external = [](Shadows& shadows, auto call, const char* name, auto... rest) {
  return body(shadows, [&](auto... arguments) { return call(name, arguments...); }, rest...);
};

// Collectives

int blocks_in(MPI_Comm comm) {
  int is_inter = 0, size = 0;
  PMPI_Comm_test_inter(comm, &is_inter);
  is_inter ? PMPI_Comm_remote_size(comm, &size) : PMPI_Comm_size(comm, &size);
  return size;
}

bool is_root(int root, MPI_Comm comm) {
  int is_inter = 0;
  PMPI_Comm_test_inter(comm, &is_inter);
  return is_inter ? root == MPI_ROOT : root == Shadows::own_rank(comm);
}

/// `types` is one type, whose extent is the unit of the displacements, or one for each block.
void* add_blocks(Shadows& shadows, const void* buffer, int blocks, const int* counts, const int* displacements,
                 auto types) {
  Shadows::Reach reach;
  for (int block = 0; buffer != MPI_IN_PLACE && block < blocks; ++block) {
    if constexpr (std::is_same_v<decltype(types), MPI_Datatype>) {
      MPI_Aint bound = 0, extent = 0;
      PMPI_Type_get_extent(types, &bound, &extent);
      reach.add(displacements[block] * extent, counts[block], types);
    } else {
      reach.add(displacements[block], counts[block], types[block]);
    }
  }
  return shadows.add(buffer, reach);
}

constexpr auto gather = [](Shadows& shadows, auto call, const void* own, int count, MPI_Datatype type, void* all,
                           int each, MPI_Datatype other, int root, MPI_Comm comm, auto... rest) {
  return call(shadows.add(own, root < 0 ? 0 : count, type), count, type,
              shadows.add(all, is_root(root, comm) ? each * blocks_in(comm) : 0, other), each, other, root, comm,
              rest...);
};
constexpr auto scatter = [](Shadows& shadows, auto call, const void* all, int each, MPI_Datatype other, void* own,
                            int count, MPI_Datatype type, int root, MPI_Comm comm, auto... rest) {
  return call(shadows.add(all, is_root(root, comm) ? each * blocks_in(comm) : 0, other), each, other,
              shadows.add(own, root < 0 ? 0 : count, type), count, type, root, comm, rest...);
};
constexpr auto gatherv = [](Shadows& shadows, auto call, const void* own, int count, MPI_Datatype type, void* all,
                            const int* counts, const int* starts, MPI_Datatype other, int root, MPI_Comm comm,
                            auto... rest) {
  return call(shadows.add(own, root < 0 ? 0 : count, type), count, type,
              add_blocks(shadows, all, is_root(root, comm) ? blocks_in(comm) : 0, counts, starts, other), counts,
              starts, other, root, comm, rest...);
};
constexpr auto scatterv = [](Shadows& shadows, auto call, const void* all, const int* counts, const int* starts,
                             MPI_Datatype other, void* own, int count, MPI_Datatype type, int root, MPI_Comm comm,
                             auto... rest) {
  return call(add_blocks(shadows, all, is_root(root, comm) ? blocks_in(comm) : 0, counts, starts, other), counts,
              starts, other, shadows.add(own, root < 0 ? 0 : count, type), count, type, root, comm, rest...);
};
template <bool sends_to_each>
constexpr auto all_to_all = [](Shadows& shadows, auto call, const void* sent, int count, MPI_Datatype type, void* all,
                               int each, MPI_Datatype other, MPI_Comm comm, auto... rest) {
  return call(shadows.add(sent, sent == MPI_IN_PLACE ? 0 : count * (sends_to_each ? blocks_in(comm) : 1), type), count,
              type, shadows.add(all, each * blocks_in(comm), other), each, other, comm, rest...);
};
constexpr auto allgatherv = [](Shadows& shadows, auto call, const void* own, int count, MPI_Datatype type, void* all,
                               const int* counts, const int* starts, MPI_Datatype other, MPI_Comm comm, auto... rest) {
  return call(shadows.add(own, count, type), count, type,
              add_blocks(shadows, all, blocks_in(comm), counts, starts, other), counts, starts, other, comm, rest...);
};
constexpr auto alltoallv = [](Shadows& shadows, auto call, const void* sent, const int* sizes, const int* offsets,
                              auto types, void* all, const int* counts, const int* starts, auto others, MPI_Comm comm,
                              auto... rest) {
  return call(add_blocks(shadows, sent, blocks_in(comm), sizes, offsets, types), sizes, offsets, types,
              add_blocks(shadows, all, blocks_in(comm), counts, starts, others), counts, starts, others, comm, rest...);
};
constexpr auto allreduce = [](Shadows& shadows, auto call, const void* input, void* output, int count,
                              MPI_Datatype type, auto... rest) {
  return call(shadows.add(input, count, type), shadows.add(output, count, type), count, type, rest...);
};
constexpr auto reduce = [](Shadows& shadows, auto call, const void* input, void* output, int count, MPI_Datatype type,
                           MPI_Op op, int root, MPI_Comm comm, auto... rest) {
  return call(shadows.add(input, root < 0 ? 0 : count, type),
              shadows.add(output, is_root(root, comm) ? count : 0, type), count, type, op, root, comm, rest...);
};
constexpr auto reduce_scatter = [](Shadows& shadows, auto call, const void* input, void* output, auto counts,
                                   MPI_Datatype type, MPI_Op op, MPI_Comm comm, auto... rest) {
  const auto count_of = [&](int rank) {
    if constexpr (std::is_pointer_v<decltype(counts)>) {
      return counts[rank];
    } else {
      return counts;
    }
  };
  int size = 0, total = 0;
  PMPI_Comm_size(comm, &size);
  for (int rank = 0; rank < size; ++rank) total += count_of(rank);
  return call(shadows.add(input, total, type),
              shadows.add(output, input == MPI_IN_PLACE ? total : count_of(Shadows::own_rank(comm)), type), counts,
              type, op, comm, rest...);
};

// Windows

/// Without a request, the shadows last until the target is flushed.
template <int target_at, class... Arguments>
int one_sided(auto body, int (*function)(Arguments...), std::type_identity_t<Arguments>... arguments) {
  Shadows shadows;
  const int code = body(shadows, function, arguments...);
  const std::tuple all(arguments...);
  of_origins.emplace(std::pair(std::get<MPI_Win>(all), std::get<target_at>(all)), shadows);
  return code;
}

constexpr auto get_accumulate = [](Shadows& shadows, auto call, const void* origin, int count, MPI_Datatype type,
                                   void* result, int room, MPI_Datatype other, auto... rest) {
  return call(shadows.add(origin, count, type), count, type, shadows.add(result, room, other), room, other, rest...);
};
constexpr auto fetch_and_op = [](Shadows& shadows, auto call, const void* origin, void* result, MPI_Datatype type,
                                 auto... rest) {
  return call(shadows.add(origin, 1, type), shadows.add(result, 1, type), type, rest...);
};
constexpr auto compare_and_swap = [](Shadows& shadows, auto call, const void* origin, const void* expected,
                                     void* result, MPI_Datatype type, auto... rest) {
  return call(shadows.add(origin, 1, type), shadows.add(expected, 1, type), shadows.add(result, 1, type), type,
              rest...);
};

constexpr int every_rank = -1000;

int flushing(MPI_Win win, int rank, auto call) {
  const int code = meet(call);
  std::erase_if(of_origins, [&](const auto& entry) {
    const bool has_ended =
        code == MPI_SUCCESS && entry.first.first == win && (rank == every_rank || rank == entry.first.second);
    if (has_ended) entry.second.merge();
    return has_ended;
  });
  return code;
}

bool is_dynamic(MPI_Win win) {
  int *flavor = nullptr, flag = 0;
  PMPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &flavor, &flag);
  return *flavor == MPI_WIN_FLAVOR_DYNAMIC;
}

/// Memory that has been attached keeps its shadow, and so its address, until the window is freed.
void* attached(MPI_Win win, const void* base, MPI_Aint size, bool adds) {
  const Shadow* known = of_windows[win].find(base, size);
  return known ? known->translate(base) : of_windows[win].add(base, {0, adds ? size : 0}, Shadows::own_rank() == 1);
}

}  // namespace

#define INTERCEPT(name, arity, ...) \
  extern "C" int MPI_##name(VERBATIM_PARAMETERS(name, arity)) { return __VA_ARGS__; }
#define PASS_ON(name, arity) [&] { return PMPI_##name(VERBATIM_ARGUMENTS(arity)); }
#define SHADOWED(name, arity, body) INTERCEPT(name, arity, with_shadows(body, PMPI_##name, VERBATIM_ARGUMENTS(arity)))
#define COLLECTIVE(name, nonblocking, arity, plus_one, plus_two, body) \
  SHADOWED(name, arity, body) SHADOWED(nonblocking, plus_one, body) SHADOWED(name##_init, plus_two, body)
#define ONE_SIDED(name, arity, target_at, body) \
  INTERCEPT(name, arity, one_sided<target_at>(body, PMPI_##name, VERBATIM_ARGUMENTS(arity)))
#define COMPLETING(name, arity, count, requests, is_starting) \
  INTERCEPT(name, arity, completing(count, requests, is_starting, PASS_ON(name, arity)))
#define FLUSHING(name, arity, win, rank) INTERCEPT(name, arity, flushing(win, rank, PASS_ON(name, arity)))
#define MEETING(name, arity) INTERCEPT(name, arity, meet(PASS_ON(name, arity)))

// clang-format off
SHADOWED(Send, 6, one_buffer) SHADOWED(Ssend, 6, one_buffer) SHADOWED(Bsend, 6, one_buffer) SHADOWED(Recv, 7, one_buffer)
SHADOWED(Isend, 7, one_buffer) SHADOWED(Issend, 7, one_buffer) SHADOWED(Irecv, 7, one_buffer) SHADOWED(Mrecv, 5, one_buffer)
SHADOWED(Send_init, 7, one_buffer) SHADOWED(Recv_init, 7, one_buffer) SHADOWED(Psend_init, 9, partitions)
SHADOWED(Precv_init, 9, partitions) SHADOWED(Sendrecv, 12, two_buffers) SHADOWED(Sendrecv_replace, 9, one_buffer)
SHADOWED(Pack, 7, pack) SHADOWED(Unpack, 7, unpack) SHADOWED(Reduce_local, 5, allreduce)
SHADOWED(Pack_external, 7, external<pack>) SHADOWED(Unpack_external, 7, external<unpack>)

COLLECTIVE(Bcast, Ibcast, 5, 6, 7, one_buffer)
COLLECTIVE(Gather, Igather, 8, 9, 10, gather) COLLECTIVE(Gatherv, Igatherv, 9, 10, 11, gatherv)
COLLECTIVE(Scatter, Iscatter, 8, 9, 10, scatter) COLLECTIVE(Scatterv, Iscatterv, 9, 10, 11, scatterv)
COLLECTIVE(Allgather, Iallgather, 7, 8, 9, all_to_all<false>) COLLECTIVE(Allgatherv, Iallgatherv, 8, 9, 10, allgatherv)
COLLECTIVE(Alltoall, Ialltoall, 7, 8, 9, all_to_all<true>) COLLECTIVE(Alltoallv, Ialltoallv, 9, 10, 11, alltoallv)
COLLECTIVE(Alltoallw, Ialltoallw, 9, 10, 11, alltoallv)
COLLECTIVE(Reduce, Ireduce, 7, 8, 9, reduce) COLLECTIVE(Allreduce, Iallreduce, 6, 7, 8, allreduce)
COLLECTIVE(Scan, Iscan, 6, 7, 8, allreduce) COLLECTIVE(Exscan, Iexscan, 6, 7, 8, allreduce)
COLLECTIVE(Reduce_scatter, Ireduce_scatter, 6, 7, 8, reduce_scatter)
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, 6, 7, 8, reduce_scatter)

COMPLETING(Start, 1, 1, a0, true) COMPLETING(Startall, 2, a0, a1, true)
COMPLETING(Wait, 2, 1, a0, false) COMPLETING(Test, 3, 1, a0, false)
COMPLETING(Waitall, 3, a0, a1, false) COMPLETING(Waitany, 4, a0, a1, false) COMPLETING(Waitsome, 5, a0, a1, false)
COMPLETING(Testall, 4, a0, a1, false) COMPLETING(Testany, 5, a0, a1, false) COMPLETING(Testsome, 5, a0, a1, false)

ONE_SIDED(Put, 8, 3, one_buffer) ONE_SIDED(Get, 8, 3, one_buffer) ONE_SIDED(Get_c, 8, 3, one_buffer)
ONE_SIDED(Accumulate, 9, 3, one_buffer) ONE_SIDED(Get_accumulate, 12, 6, get_accumulate)
ONE_SIDED(Fetch_and_op, 7, 3, fetch_and_op) ONE_SIDED(Compare_and_swap, 7, 4, compare_and_swap)
SHADOWED(Rput, 9, one_buffer) SHADOWED(Rget, 9, one_buffer) SHADOWED(Raccumulate, 10, one_buffer)
SHADOWED(Rget_accumulate, 13, get_accumulate)
FLUSHING(Win_fence, 2, a1, every_rank) FLUSHING(Win_complete, 1, a0, every_rank) FLUSHING(Win_unlock, 2, a1, a0)
FLUSHING(Win_unlock_all, 1, a0, every_rank) FLUSHING(Win_flush, 2, a1, a0) FLUSHING(Win_flush_all, 1, a0, every_rank)
FLUSHING(Win_flush_local, 2, a1, a0) FLUSHING(Win_flush_local_all, 1, a0, every_rank)
MEETING(Barrier, 1) MEETING(Win_lock, 4) MEETING(Win_lock_all, 2) MEETING(Win_post, 3) MEETING(Win_wait, 1)
MEETING(Win_test, 2) MEETING(Win_sync, 1)
INTERCEPT(Win_attach, 3, PMPI_Win_attach(a0, attached(a0, a1, a2, is_dynamic(a0)), a2))
INTERCEPT(Win_detach, 2, PMPI_Win_detach(a0, attached(a0, a1, 1, false)))
    // clang-format on

    extern "C" int MPI_Parrived(MPI_Request request, int partition, int* flag) {
  const int code = PMPI_Parrived(request, partition, flag);
  if (*flag && of_requests.contains(request)) of_requests.find(request)->second.merge();
  return code;
}

/// One that is still active keeps its shadows for ever.
extern "C" int MPI_Request_free(MPI_Request* request) {
  int has_ended = 0;
  if (of_requests.contains(*request)) PMPI_Request_get_status(*request, &has_ended, MPI_STATUS_IGNORE);
  if (has_ended) of_requests.erase(*request);
  return PMPI_Request_free(request);
}

extern "C" int MPI_Win_create(void* base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, MPI_Win* win) {
  Shadows memory;
  const int code = PMPI_Win_create(memory.add(base, size, MPI_BYTE), size, unit, info, comm, win);
  if (code == MPI_SUCCESS) of_windows[*win] = memory;
  return code;
}

extern "C" int MPI_Win_free(MPI_Win* win) {
  MPI_Win freed = *win;
  const int code = flushing(freed, every_rank, [&] { return PMPI_Win_free(win); });
  if (code == MPI_SUCCESS) of_windows.erase(freed);
  return code;
}

extern "C" int MPI_Win_get_attr(MPI_Win win, int keyval, void* value, int* flag) {
  const int code = PMPI_Win_get_attr(win, keyval, value, flag);
  if (code == MPI_SUCCESS && keyval == MPI_WIN_BASE)
    *static_cast<void**>(value) = of_windows[win].original_of(*static_cast<void**>(value));
  return code;
}

extern "C" int MPI_Get_address(const void* location, MPI_Aint* address) {
  for (const auto& [win, memory] : of_windows) {
    if (const Shadow* shadow = memory.find(location, 1)) return PMPI_Get_address(shadow->translate(location), address);
  }
  return PMPI_Get_address(location, address);
}

}  // namespace verbatim::tests
