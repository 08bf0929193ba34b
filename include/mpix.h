/* Verbatim's extensions for GPUs. mpi.h includes this. The manual's page on GPUs describes each function. */
#ifndef VERBATIM_MPIX_H
#define VERBATIM_MPIX_H

#include "mpi.h"

#ifdef __cplusplus
extern "C" {
#endif

#define VERBATIM_EXTENSION(name, parameters)                         \
  __attribute__((visibility("default"))) int MPIX_##name parameters; \
  __attribute__((visibility("default"))) int PMPIX_##name parameters;

/* Returns 1 if buffers may be in CUDA's memory, which they may wherever its driver is installed. */
VERBATIM_EXTENSION(Query_cuda_support, (void))

/* Handles that a kernel takes by value. mpix_device.cuh has the functions that it calls. */
typedef struct MPIX_Prequest_state* MPIX_Prequest;
typedef struct MPIX_Kernel_win_state* MPIX_Kernel_win;
#define MPIX_PREQUEST_NULL ((MPIX_Prequest)0)
#define MPIX_KERNEL_WIN_NULL ((MPIX_Kernel_win)0)

VERBATIM_EXTENSION(Prequest_create, (MPI_Request request, MPIX_Prequest* prequest))
VERBATIM_EXTENSION(Prequest_free, (MPIX_Prequest * prequest))
VERBATIM_EXTENSION(Kernel_win_create, (MPI_Win win, MPI_Info info, MPIX_Kernel_win* kernel_win))
VERBATIM_EXTENSION(Kernel_win_free, (MPI_Win win, MPIX_Kernel_win* kernel_win))

/* MPICH's streams */
typedef struct MPIX_ABI_Stream* MPIX_Stream;
#define MPIX_STREAM_NULL ((MPIX_Stream)0)

VERBATIM_EXTENSION(Info_set_hex, (MPI_Info info, const char* key, const void* value, int value_size))
VERBATIM_EXTENSION(Stream_create, (MPI_Info info, MPIX_Stream* stream))
VERBATIM_EXTENSION(Stream_free, (MPIX_Stream * stream))
VERBATIM_EXTENSION(Stream_comm_create, (MPI_Comm comm, MPIX_Stream stream, MPI_Comm* newcomm))
VERBATIM_EXTENSION(Stream_comm_create_multiplex, (MPI_Comm comm, int count, MPIX_Stream streams[], MPI_Comm* newcomm))
VERBATIM_EXTENSION(Comm_get_stream, (MPI_Comm comm, int index, MPIX_Stream* stream))
VERBATIM_EXTENSION(Stream_progress, (MPIX_Stream stream))
VERBATIM_EXTENSION(Wait_enqueue, (MPI_Request * request, MPI_Status* status))
VERBATIM_EXTENSION(Waitall_enqueue, (int count, MPI_Request requests[], MPI_Status* statuses))

#define VERBATIM_SENT(Count) const void *buf, Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm
#define VERBATIM_RECEIVED(Count) void *buf, Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm
#define VERBATIM_STREAMS int source_stream_index, int dest_stream_index
#define VERBATIM_MESSAGES(c, Count)                                                                     \
  VERBATIM_EXTENSION(Send_enqueue##c, (VERBATIM_SENT(Count)))                                           \
  VERBATIM_EXTENSION(Isend_enqueue##c, (VERBATIM_SENT(Count), MPI_Request * request))                   \
  VERBATIM_EXTENSION(Recv_enqueue##c, (VERBATIM_RECEIVED(Count), MPI_Status * status))                  \
  VERBATIM_EXTENSION(Irecv_enqueue##c, (VERBATIM_RECEIVED(Count), MPI_Request * request))               \
  VERBATIM_EXTENSION(Stream_send##c, (VERBATIM_SENT(Count), VERBATIM_STREAMS))                          \
  VERBATIM_EXTENSION(Stream_isend##c, (VERBATIM_SENT(Count), VERBATIM_STREAMS, MPI_Request * request))  \
  VERBATIM_EXTENSION(Stream_recv##c, (VERBATIM_RECEIVED(Count), VERBATIM_STREAMS, MPI_Status * status)) \
  VERBATIM_EXTENSION(Stream_irecv##c, (VERBATIM_RECEIVED(Count), VERBATIM_STREAMS, MPI_Request * request))
VERBATIM_MESSAGES(, int)
VERBATIM_MESSAGES(_c, MPI_Count)

#undef VERBATIM_MESSAGES
#undef VERBATIM_STREAMS
#undef VERBATIM_RECEIVED
#undef VERBATIM_SENT
#undef VERBATIM_EXTENSION

#ifdef __cplusplus
}
#endif

#endif
