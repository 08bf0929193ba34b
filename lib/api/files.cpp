// Opening, closing and deleting files, and their sizes, hints, consistency and error handlers.
#include "lib/api/files.hpp"

#include "lib/api/info.hpp"
#include "lib/system/text.hpp"

namespace verbatim::api {

File& file_of(MPI_File fh) {
  File& file = lookup<File>(fh, "fh");
  if (file.shared().is_abandoned()) fail(MPI_ERR_FILE, "fh was opened before MPI_Finalize; open the file again");
  return file;
}

io::ErrorTarget& error_target_of(MPI_File fh) {
  static const auto& null_file = *new Ref(objects::make<io::ErrorTarget>(
      objects::Kind::none, process().handles.find<objects::Errhandler>(MPI_ERRORS_RETURN)));
  File* file = process().handles.find<File>(fh);
  return file ? *file : *null_file;
}

void require_access(const File& file, io::Direction direction) {
  const bool reads = direction == io::Direction::read;
  if (!(file.mode() & (reads ? MPI_MODE_WRONLY : MPI_MODE_RDONLY))) return;
  fail(reads ? MPI_ERR_ACCESS : MPI_ERR_READ_ONLY, system::quoted_text(file.storage.name()), " was opened with ",
       reads ? "MPI_MODE_WRONLY" : "MPI_MODE_RDONLY", "; open it with MPI_MODE_RDWR");
}

void require_random_access(const File& file) {
  if (!(file.mode() & MPI_MODE_SEQUENTIAL)) return;
  fail(MPI_ERR_UNSUPPORTED_OPERATION, system::quoted_text(file.storage.name()),
       " was opened with MPI_MODE_SEQUENTIAL, which allows only the shared and ordered reads and writes");
}

namespace {

void open_file(MPI_Comm comm, const char* filename, int amode, MPI_Info info, MPI_File* fh) {
  on_file(MPI_FILE_NULL, [&] {
    at(fh, "fh") = MPI_FILE_NULL;
    Communicator& parent = intracommunicator_of(comm);
    const auto make_hints = [&] {
      at(filename, "filename");
      return hints_of(info);
    };
    const Ref<File> file = File::open(process(), parent, filename ? filename : "", amode, make_hints,
                                      *error_target_of(MPI_FILE_NULL).errhandler);
    *fh = process().handles.give(*file);
  });
}

void close_file(MPI_File* fh) {
  on_file(fh ? *fh : MPI_FILE_NULL, [&] {
    const Ref<File> file = file_of(at(fh, "fh"));
    objects::Handles::take_back(*file);
    *fh = MPI_FILE_NULL;
    file->close();
  });
}

void delete_file(const char* filename, MPI_Info info) {
  on_file(MPI_FILE_NULL, [&] {
    hints_of(info);
    io::Storage(&at(filename, "filename")).remove();
  });
}

template <void (File::*change)(io::Offset)>
void change_size(File& file, MPI_Offset size) {
  require_access(file, io::Direction::write);
  require_random_access(file);
  (file.*change)(size);
}

void get_file_size(File& file, MPI_Offset* size) { at(size, "size") = file.size(); }
void get_amode(File& file, int* amode) { at(amode, "amode") = file.mode(); }

void get_file_group(File& file, MPI_Group* group) {
  MPI_Group& given = at(group, "group");
  given = process().handles.give(file.communicator().local_group());
}

void set_file_info(File& file, MPI_Info info) {
  file.set_hints([&] { return hints_of(info); });
}

void get_file_info(File& file, MPI_Info* info_used) {
  objects::Hints hints = file.report_hints();
  const Ref<Session>& session = file.communicator().session;
  hints.set("mpi_memory_alloc_kinds", session ? session->memory_kinds : memory_kinds());
  give_info(std::move(hints), info_used);
}

void set_atomicity(File& file, int flag) { file.set_atomic(flag != 0); }
void get_atomicity(File& file, int* flag) { at(flag, "flag") = file.is_atomic(); }
void sync_file(File& file) { file.sync(); }

// Error handlers. `MPI_FILE_NULL` has one too.

void with_error_target(MPI_File fh, auto action) {
  on_file(fh, [&] { action(fh == MPI_FILE_NULL ? error_target_of(fh) : file_of(fh)); });
}

void set_file_errhandler(MPI_File fh, MPI_Errhandler errhandler) {
  with_error_target(fh, [&](io::ErrorTarget& target) { target.errhandler = errhandler_for(File::kind, errhandler); });
}

void get_file_errhandler(MPI_File fh, MPI_Errhandler* errhandler) {
  with_error_target(fh, [&](io::ErrorTarget& target) {
    MPI_Errhandler& handle = at(errhandler, "errhandler");
    handle = process().handles.give(*target.errhandler);
  });
}

void call_file_errhandler(MPI_File fh, int errorcode) {
  with_error_target(fh, [&](io::ErrorTarget& target) { run_error_handler(target, errorcode); });
}

}  // namespace

VERBATIM_EXPORT(File_open, 5, open_file)
VERBATIM_EXPORT(File_close, 1, close_file)
VERBATIM_EXPORT(File_delete, 2, delete_file)
VERBATIM_EXPORT_ON_FILE(File_set_size, 2, change_size<&File::resize>)
VERBATIM_EXPORT_ON_FILE(File_preallocate, 2, change_size<&File::preallocate>)
VERBATIM_EXPORT_ON_FILE(File_get_size, 2, get_file_size)
VERBATIM_EXPORT_ON_FILE(File_get_amode, 2, get_amode)
VERBATIM_EXPORT_ON_FILE(File_get_group, 2, get_file_group)
VERBATIM_EXPORT_ON_FILE(File_set_info, 2, set_file_info)
VERBATIM_EXPORT_ON_FILE(File_get_info, 2, get_file_info)
VERBATIM_EXPORT_ON_FILE(File_set_atomicity, 2, set_atomicity)
VERBATIM_EXPORT_ON_FILE(File_get_atomicity, 2, get_atomicity)
VERBATIM_EXPORT_ON_FILE(File_sync, 1, sync_file)
VERBATIM_EXPORT(File_set_errhandler, 2, set_file_errhandler)
VERBATIM_EXPORT(File_get_errhandler, 2, get_file_errhandler)
VERBATIM_EXPORT(File_call_errhandler, 2, call_file_errhandler)

}  // namespace verbatim::api
