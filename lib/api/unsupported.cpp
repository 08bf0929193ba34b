// The functions of the ABI that Verbatim does not have. This table is the only list of them.
#include <atomic>

#include "lib/api/entry.hpp"
#include "lib/system/errors.hpp"

namespace verbatim::api {
namespace {

[[gnu::noinline]] int refuse(const char* function, std::atomic<bool>& has_warned, MPI_Comm comm) {
  // Where errors return, a program that ignores them would otherwise lose its output in silence.
  if (!has_warned.exchange(true)) system::warn(objects::text_of(function, " is not supported"));
  return enter<When::any_time>(function, comm, [] {
    fail(MPI_ERR_UNSUPPORTED_OPERATION, "Verbatim does not have this function; the manual lists those that it has");
  });
}

}  // namespace

#define VERBATIM_UNSUPPORTED(name, arity)                                                   \
  VERBATIM_DEFINE(int, name)(VERBATIM_PARAMETERS(name, arity)) {                            \
    static std::atomic<bool> has_warned;                                                    \
    return refuse("MPI_" #name, has_warned, first_communicator(VERBATIM_ARGUMENTS(arity))); \
  }

// Dynamic processes
VERBATIM_UNSUPPORTED(Close_port, 1)
VERBATIM_UNSUPPORTED(Comm_accept, 5)
VERBATIM_UNSUPPORTED(Comm_connect, 5)
VERBATIM_UNSUPPORTED(Comm_join, 2)
VERBATIM_UNSUPPORTED(Comm_spawn, 8)
VERBATIM_UNSUPPORTED(Comm_spawn_multiple, 9)
VERBATIM_UNSUPPORTED(Lookup_name, 3)
VERBATIM_UNSUPPORTED(Open_port, 2)
VERBATIM_UNSUPPORTED(Publish_name, 3)
VERBATIM_UNSUPPORTED(Unpublish_name, 3)

// File I/O
VERBATIM_UNSUPPORTED(File_call_errhandler, 2)
VERBATIM_UNSUPPORTED(File_close, 1)
VERBATIM_UNSUPPORTED(File_create_errhandler, 2)
VERBATIM_UNSUPPORTED(File_delete, 2)
VERBATIM_UNSUPPORTED(File_get_amode, 2)
VERBATIM_UNSUPPORTED(File_get_atomicity, 2)
VERBATIM_UNSUPPORTED(File_get_byte_offset, 3)
VERBATIM_UNSUPPORTED(File_get_errhandler, 2)
VERBATIM_UNSUPPORTED(File_get_group, 2)
VERBATIM_UNSUPPORTED(File_get_info, 2)
VERBATIM_UNSUPPORTED(File_get_position, 2)
VERBATIM_UNSUPPORTED(File_get_position_shared, 2)
VERBATIM_UNSUPPORTED(File_get_size, 2)
VERBATIM_UNSUPPORTED(File_get_type_extent, 3)
VERBATIM_UNSUPPORTED(File_get_type_extent_c, 3)
VERBATIM_UNSUPPORTED(File_get_view, 5)
VERBATIM_UNSUPPORTED(File_iread, 5)
VERBATIM_UNSUPPORTED(File_iread_c, 5)
VERBATIM_UNSUPPORTED(File_iread_all, 5)
VERBATIM_UNSUPPORTED(File_iread_all_c, 5)
VERBATIM_UNSUPPORTED(File_iread_at, 6)
VERBATIM_UNSUPPORTED(File_iread_at_c, 6)
VERBATIM_UNSUPPORTED(File_iread_at_all, 6)
VERBATIM_UNSUPPORTED(File_iread_at_all_c, 6)
VERBATIM_UNSUPPORTED(File_iread_shared, 5)
VERBATIM_UNSUPPORTED(File_iread_shared_c, 5)
VERBATIM_UNSUPPORTED(File_iwrite, 5)
VERBATIM_UNSUPPORTED(File_iwrite_c, 5)
VERBATIM_UNSUPPORTED(File_iwrite_all, 5)
VERBATIM_UNSUPPORTED(File_iwrite_all_c, 5)
VERBATIM_UNSUPPORTED(File_iwrite_at, 6)
VERBATIM_UNSUPPORTED(File_iwrite_at_c, 6)
VERBATIM_UNSUPPORTED(File_iwrite_at_all, 6)
VERBATIM_UNSUPPORTED(File_iwrite_at_all_c, 6)
VERBATIM_UNSUPPORTED(File_iwrite_shared, 5)
VERBATIM_UNSUPPORTED(File_iwrite_shared_c, 5)
VERBATIM_UNSUPPORTED(File_open, 5)
VERBATIM_UNSUPPORTED(File_preallocate, 2)
VERBATIM_UNSUPPORTED(File_read, 5)
VERBATIM_UNSUPPORTED(File_read_c, 5)
VERBATIM_UNSUPPORTED(File_read_all, 5)
VERBATIM_UNSUPPORTED(File_read_all_c, 5)
VERBATIM_UNSUPPORTED(File_read_all_begin, 4)
VERBATIM_UNSUPPORTED(File_read_all_begin_c, 4)
VERBATIM_UNSUPPORTED(File_read_all_end, 3)
VERBATIM_UNSUPPORTED(File_read_at, 6)
VERBATIM_UNSUPPORTED(File_read_at_c, 6)
VERBATIM_UNSUPPORTED(File_read_at_all, 6)
VERBATIM_UNSUPPORTED(File_read_at_all_c, 6)
VERBATIM_UNSUPPORTED(File_read_at_all_begin, 5)
VERBATIM_UNSUPPORTED(File_read_at_all_begin_c, 5)
VERBATIM_UNSUPPORTED(File_read_at_all_end, 3)
VERBATIM_UNSUPPORTED(File_read_ordered, 5)
VERBATIM_UNSUPPORTED(File_read_ordered_c, 5)
VERBATIM_UNSUPPORTED(File_read_ordered_begin, 4)
VERBATIM_UNSUPPORTED(File_read_ordered_begin_c, 4)
VERBATIM_UNSUPPORTED(File_read_ordered_end, 3)
VERBATIM_UNSUPPORTED(File_read_shared, 5)
VERBATIM_UNSUPPORTED(File_read_shared_c, 5)
VERBATIM_UNSUPPORTED(File_seek, 3)
VERBATIM_UNSUPPORTED(File_seek_shared, 3)
VERBATIM_UNSUPPORTED(File_set_atomicity, 2)
VERBATIM_UNSUPPORTED(File_set_errhandler, 2)
VERBATIM_UNSUPPORTED(File_set_info, 2)
VERBATIM_UNSUPPORTED(File_set_size, 2)
VERBATIM_UNSUPPORTED(File_set_view, 6)
VERBATIM_UNSUPPORTED(File_sync, 1)
VERBATIM_UNSUPPORTED(File_write, 5)
VERBATIM_UNSUPPORTED(File_write_c, 5)
VERBATIM_UNSUPPORTED(File_write_all, 5)
VERBATIM_UNSUPPORTED(File_write_all_c, 5)
VERBATIM_UNSUPPORTED(File_write_all_begin, 4)
VERBATIM_UNSUPPORTED(File_write_all_begin_c, 4)
VERBATIM_UNSUPPORTED(File_write_all_end, 3)
VERBATIM_UNSUPPORTED(File_write_at, 6)
VERBATIM_UNSUPPORTED(File_write_at_c, 6)
VERBATIM_UNSUPPORTED(File_write_at_all, 6)
VERBATIM_UNSUPPORTED(File_write_at_all_c, 6)
VERBATIM_UNSUPPORTED(File_write_at_all_begin, 5)
VERBATIM_UNSUPPORTED(File_write_at_all_begin_c, 5)
VERBATIM_UNSUPPORTED(File_write_at_all_end, 3)
VERBATIM_UNSUPPORTED(File_write_ordered, 5)
VERBATIM_UNSUPPORTED(File_write_ordered_c, 5)
VERBATIM_UNSUPPORTED(File_write_ordered_begin, 4)
VERBATIM_UNSUPPORTED(File_write_ordered_begin_c, 4)
VERBATIM_UNSUPPORTED(File_write_ordered_end, 3)
VERBATIM_UNSUPPORTED(File_write_shared, 5)
VERBATIM_UNSUPPORTED(File_write_shared_c, 5)
VERBATIM_UNSUPPORTED(Register_datarep, 5)
VERBATIM_UNSUPPORTED(Register_datarep_c, 5)

}  // namespace verbatim::api
