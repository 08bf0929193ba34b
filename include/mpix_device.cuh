// Communication from inside a CUDA kernel. It needs a GPU of compute capability 7.0, and no library but MPI.
//
// Partitions, with a handle from MPIX_Prequest_create:
//   MPIX_Pready(partition, prequest)            after its writes, and a __syncthreads if other threads made them
//   MPIX_Parrived(prequest, partition, &flag)
//
// Windows, with a handle from MPIX_Kernel_win_create. Offsets count bytes, and `origin` lies in this rank's own part.
//   MPIX_Win_base(win)                          the start of that part
//   MPIX_Put(origin, bytes, rank, offset, win)
//   MPIX_Get(origin, bytes, rank, offset, win)
//   MPIX_Put_signal(origin, bytes, rank, offset, signal_offset, value, op, win)
//                                               a put, and once it has landed, a change of an aligned 64-bit word there
//   MPIX_Wait_signal(signal_offset, value, win) until this rank's word is at least the value
//   MPIX_Flush(rank, win)                       until the caller's puts and gets on that rank have landed
//
// One thread calls each of these. All threads of a block call MPIX_Put_block and the like together, with the same
// arguments. Any number of threads and blocks may call at once. Each returns MPI_SUCCESS or an error class.
#ifndef VERBATIM_MPIX_DEVICE_CUH
#define VERBATIM_MPIX_DEVICE_CUH

#include <stddef.h>

#include "mpi.h"

enum MPIX_Signal_op { MPIX_SIGNAL_SET, MPIX_SIGNAL_ADD };

// What the handles point to, in the GPU's memory. Programs do not look inside.

namespace mpix {

typedef unsigned long long Word;

/// An mlx5 work request or completion entry.
struct alignas(64) Entry {
  Word words[8];
};

/// An mlx5 send queue and its completion queue. Their consumer is a ConnectX adapter, or a thread that plays one.
struct Queue {
  // Counts of requests
  Word reserved;
  Word published;
  Word completed;
  unsigned is_being_polled;
  unsigned has_failed;

  unsigned number;
  unsigned request_count;  ///< A power of two, as is the next, which is no less.
  unsigned completion_count;
  unsigned local_key, remote_key, spare_key;
  Word local_base, remote_base;  ///< The consumer's addresses for the two parts of the window.
  Word spare_word;               ///< Takes the results of atomics.
  Entry* requests;
  Entry* completions;
  unsigned* request_record;
  unsigned* completion_record;
  Word* doorbell;
};

/// A rank's part of a window. It has a queue unless it is mapped.
struct Part {
  char* mapped;
  size_t size;
  Queue* queue;
};

}  // namespace mpix

struct MPIX_Prequest_state {
  unsigned* flags;  ///< In the host's memory, one for each partition.
  int partitions;
  int is_send;
};

struct MPIX_Kernel_win_state {
  char* base;
  size_t size;
  int ranks;
  const mpix::Part* parts;
  mpix::Queue* flushes;  ///< Null unless the host must flush an adapter's writes before a kernel can rely on them.
};

#ifdef __CUDACC__

namespace mpix {

template <class T>
__device__ inline T load(const T& word) {
  return *static_cast<const volatile T*>(&word);
}
template <class T, class Value>
__device__ inline void store(T& word, Value value) {
  *static_cast<volatile T*>(&word) = static_cast<T>(value);
}
__device__ inline void pause() { __nanosleep(20); }

// The queue

__device__ inline unsigned big_endian(unsigned value) { return __byte_perm(value, 0, 0x0123); }
/// Two big-endian fields of 32 bits.
__device__ inline Word fields(unsigned first, unsigned second) {
  return big_endian(first) | Word(big_endian(second)) << 32;
}
__device__ inline Word field(Word value) { return fields(unsigned(value >> 32), unsigned(value)); }

enum Opcode : unsigned { rdma_write = 0x08, rdma_read = 0x10, fetch_and_add = 0x12 };

/// Takes the completion entries that have come, unless another thread is at it. Every request makes one.
__device__ inline void poll(Queue& queue) {
  if (atomicCAS(&queue.is_being_polled, 0U, 1U) != 0) return pause();
  __threadfence();
  const Word first = load(queue.completed);
  Word next = first;
  for (;; ++next) {
    const unsigned last_byte = unsigned(load(queue.completions[next & (queue.completion_count - 1)].words[7]) >> 56);
    const unsigned opcode = last_byte >> 4, success = 0, invalid = 15, lap = (next & queue.completion_count) != 0;
    if (opcode == invalid || (last_byte & 1) != lap) break;
    if (opcode != success) store(queue.has_failed, 1);
  }
  if (next != first) {
    store(*queue.completion_record, big_endian(unsigned(next) & 0xffffff));
    __threadfence_system();
    store(queue.completed, next);
  }
  __threadfence();
  atomicExch(&queue.is_being_polled, 0U);
  if (next == first) pause();
}

/// Writes one request, whose last four words are given, and rings the doorbell. It waits while the queue is full.
__device__ inline void post(Queue& queue, Opcode opcode, size_t offset, Word a, Word b, Word c = 0, Word d = 0) {
  const Word index = atomicAdd(&queue.reserved, 1ULL);
  while (index - load(queue.completed) >= queue.request_count) poll(queue);

  const unsigned segments = opcode == fetch_and_add ? 4 : 3, wants_completion = 8;
  const Word words[8] = {fields((unsigned(index) & 0xffff) << 8 | opcode, queue.number << 8 | segments),
                         fields(wants_completion, 0),
                         field(queue.remote_base + offset),
                         fields(queue.remote_key, 0),
                         a,
                         b,
                         c,
                         d};
  Entry& request = queue.requests[index & (queue.request_count - 1)];
  for (int at = 0; at < 8; ++at) store(request.words[at], words[at]);
  // This also sends out the caller's data. Then requests are published in order: the record, and last the doorbell.
  __threadfence_system();
  while (load(queue.published) != index) pause();
  __threadfence();
  store(*queue.request_record, big_endian(unsigned(index + 1) & 0xffff));
  __threadfence_system();
  store(*queue.doorbell, words[0]);
  __threadfence_system();
  store(queue.published, index + 1);
}

__device__ inline void post_copy(Queue& queue, Opcode opcode, size_t own_offset, size_t offset, size_t bytes) {
  const size_t longest = size_t(1) << 30;
  for (size_t at = 0; at < bytes; at += longest) {
    post(queue, opcode, offset + at, fields(unsigned(bytes - at < longest ? bytes - at : longest), queue.local_key),
         field(queue.local_base + own_offset + at));
  }
}

__device__ inline void post_signal(Queue& queue, size_t offset, Word value, MPIX_Signal_op op) {
  const unsigned is_inline = 0x80000000;
  if (op == MPIX_SIGNAL_SET)
    return post(queue, rdma_write, offset, big_endian(is_inline | 8) | value << 32, value >> 32);
  post(queue, fetch_and_add, offset, field(value), 0, fields(8, queue.spare_key), field(queue.spare_word));
}

__device__ inline void wait_for_posted(Queue& queue) {
  for (const Word posted = load(queue.published); load(queue.completed) < posted;) poll(queue);
}

/// After this, the caller sees all that has landed in its own part.
__device__ inline void acquire(MPIX_Kernel_win win) {
  if (win->flushes) {
    post(*win->flushes, rdma_read, 0, 0, 0);
    wait_for_posted(*win->flushes);
  }
  __threadfence_system();
}

// The operations, by one thread or by a whole block

template <bool is_block>
struct Callers {
  __device__ static size_t size() { return is_block ? size_t(blockDim.x) * blockDim.y * blockDim.z : 1; }
  __device__ static size_t index() {
    return is_block ? (size_t(threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x : 0;
  }
  __device__ static void meet() {
    if (is_block) __syncthreads();
  }

  template <class Unit>
  __device__ static void copy_units(char* to, const char* from, size_t bytes) {
    const size_t units = bytes / sizeof(Unit);
    for (size_t at = index(); at < units; at += size())
      reinterpret_cast<Unit*>(to)[at] = reinterpret_cast<const Unit*>(from)[at];
    for (size_t at = units * sizeof(Unit) + index(); at < bytes; at += size()) to[at] = from[at];
  }
  __device__ static void copy(char* to, const char* from, size_t bytes) {
    const size_t bits = reinterpret_cast<size_t>(to) | reinterpret_cast<size_t>(from);
    if (bits % 16 == 0) return copy_units<uint4>(to, from, bytes);
    if (bits % 8 == 0) return copy_units<Word>(to, from, bytes);
    bits % 4 == 0 ? copy_units<unsigned>(to, from, bytes) : copy_units<char>(to, from, bytes);
  }

  __device__ static bool holds(size_t size, size_t offset, size_t bytes) {
    return offset <= size && bytes <= size - offset;
  }
  __device__ static bool is_rank(int rank, MPIX_Kernel_win win) { return rank >= 0 && rank < win->ranks; }

  __device__ static int transfer(Opcode opcode, const void* origin, size_t bytes, int rank, size_t offset,
                                 MPIX_Kernel_win win) {
    if (rank == MPI_PROC_NULL) return MPI_SUCCESS;
    if (!is_rank(rank, win)) return MPI_ERR_RANK;
    const Part part = win->parts[rank];
    const size_t own_offset = reinterpret_cast<size_t>(origin) - reinterpret_cast<size_t>(win->base);
    if (bytes > 0 && !holds(win->size, own_offset, bytes)) return MPI_ERR_BUFFER;
    if (bytes > 0 && !holds(part.size, offset, bytes)) return MPI_ERR_RMA_RANGE;
    meet();
    if (part.queue) {
      if (index() == 0) post_copy(*part.queue, opcode, own_offset, offset, bytes);
    } else if (opcode == rdma_write) {
      copy(part.mapped + offset, win->base + own_offset, bytes);
    } else {
      copy(win->base + own_offset, part.mapped + offset, bytes);
    }
    meet();
    return MPI_SUCCESS;
  }

  __device__ static int put_signal(const void* origin, size_t bytes, int rank, size_t offset, size_t signal_offset,
                                   Word value, MPIX_Signal_op op, MPIX_Kernel_win win) {
    if (is_rank(rank, win) && (!holds(win->parts[rank].size, signal_offset, 8) || signal_offset % 8 != 0))
      return MPI_ERR_RMA_RANGE;
    const int result = transfer(rdma_write, origin, bytes, rank, offset, win);
    if (result != MPI_SUCCESS || rank == MPI_PROC_NULL || index() != 0) return result;
    const Part part = win->parts[rank];
    if (part.queue) return post_signal(*part.queue, signal_offset, value, op), result;
    Word& signal = *reinterpret_cast<Word*>(part.mapped + signal_offset);
    __threadfence_system();
    op == MPIX_SIGNAL_SET ? store(signal, value) : void(atomicAdd_system(&signal, value));
    return result;
  }

  __device__ static int wait_signal(size_t signal_offset, Word value, MPIX_Kernel_win win) {
    if (!holds(win->size, signal_offset, 8) || signal_offset % 8 != 0) return MPI_ERR_RMA_RANGE;
    if (index() == 0) {
      while (load(*reinterpret_cast<const Word*>(win->base + signal_offset)) < value) pause();
      acquire(win);
    }
    meet();
    return MPI_SUCCESS;
  }

  __device__ static int flush(int rank, MPIX_Kernel_win win) {
    if (rank == MPI_PROC_NULL) return MPI_SUCCESS;
    if (!is_rank(rank, win)) return MPI_ERR_RANK;
    Queue* queue = win->parts[rank].queue;
    meet();
    if (index() == 0) {
      if (queue) wait_for_posted(*queue);
      queue ? acquire(win) : __threadfence_system();
    }
    meet();
    return queue && load(queue->has_failed) ? MPI_ERR_OTHER : MPI_SUCCESS;
  }
};

}  // namespace mpix

__device__ inline int MPIX_Pready(int partition, MPIX_Prequest prequest) {
  if (!prequest->is_send) return MPI_ERR_REQUEST;
  if (partition < 0 || partition >= prequest->partitions) return MPI_ERR_ARG;
  __threadfence_system();
  mpix::store(prequest->flags[partition], 1);
  return MPI_SUCCESS;
}

__device__ inline int MPIX_Parrived(MPIX_Prequest prequest, int partition, int* flag) {
  *flag = 0;
  if (prequest->is_send) return MPI_ERR_REQUEST;
  if (partition < 0 || partition >= prequest->partitions) return MPI_ERR_ARG;
  *flag = mpix::load(prequest->flags[partition]) != 0;
  *flag ? __threadfence_system() : mpix::pause();
  return MPI_SUCCESS;
}

__device__ inline void* MPIX_Win_base(MPIX_Kernel_win win) { return win->base; }

#define VERBATIM_WINDOW_FUNCTIONS(suffix, is_block)                                                                  \
  __device__ inline int MPIX_Put##suffix(const void* origin, size_t bytes, int rank, size_t offset,                  \
                                         MPIX_Kernel_win win) {                                                      \
    return mpix::Callers<is_block>::transfer(mpix::rdma_write, origin, bytes, rank, offset, win);                    \
  }                                                                                                                  \
  __device__ inline int MPIX_Get##suffix(void* origin, size_t bytes, int rank, size_t offset, MPIX_Kernel_win win) { \
    return mpix::Callers<is_block>::transfer(mpix::rdma_read, origin, bytes, rank, offset, win);                     \
  }                                                                                                                  \
  __device__ inline int MPIX_Put_signal##suffix(const void* origin, size_t bytes, int rank, size_t offset,           \
                                                size_t signal_offset, unsigned long long value, MPIX_Signal_op op,   \
                                                MPIX_Kernel_win win) {                                               \
    return mpix::Callers<is_block>::put_signal(origin, bytes, rank, offset, signal_offset, value, op, win);          \
  }                                                                                                                  \
  __device__ inline int MPIX_Wait_signal##suffix(size_t signal_offset, unsigned long long value,                     \
                                                 MPIX_Kernel_win win) {                                              \
    return mpix::Callers<is_block>::wait_signal(signal_offset, value, win);                                          \
  }                                                                                                                  \
  __device__ inline int MPIX_Flush##suffix(int rank, MPIX_Kernel_win win) {                                          \
    return mpix::Callers<is_block>::flush(rank, win);                                                                \
  }
VERBATIM_WINDOW_FUNCTIONS(, false)
VERBATIM_WINDOW_FUNCTIONS(_block, true)
#undef VERBATIM_WINDOW_FUNCTIONS

#endif
#endif
