// A file's view, its pointers, and data representations.
#include <cstring>

#include "lib/api/datatype_errors.hpp"
#include "lib/api/files.hpp"

namespace verbatim::api {

void register_datarep(const char* datarep, io::Representation representation) {
  on_file(MPI_FILE_NULL, [&] {
    const std::size_t length = strnlen(&at(datarep, "datarep"), MPI_MAX_DATAREP_STRING);
    if (length == 0 || length == MPI_MAX_DATAREP_STRING)
      fail(MPI_ERR_ARG, "datarep must have 1 to ", MPI_MAX_DATAREP_STRING - 1, " characters");
    if (!representation.extent) fail(MPI_ERR_ARG, "dtype_file_extent_fn is a null pointer");
    representation.name = datarep;
    io::register_representation(std::move(representation));
  });
}

namespace {

template <class Count>
using ConversionFunction = int(void*, MPI_Datatype, Count, void*, MPI_Offset, void*);

template <class Count>
void register_callbacks(const char* datarep, ConversionFunction<Count>* read, ConversionFunction<Count>* write,
                        MPI_Datarep_extent_function* extent, void* state) {
  const auto wrap = [state](ConversionFunction<Count>* convert) -> io::Representation::Convert {
    if (!convert) return nullptr;
    return [=](void* user, Datatype& type, MPI_Count items, void* file, MPI_Offset first) {
      return convert(user, process().handles.lend(type), static_cast<Count>(items), file, first, state);
    };
  };
  io::Representation representation{
      .name = {}, .read = wrap(read), .write = wrap(write), .most_items = std::numeric_limits<Count>::max()};
  if (extent)
    representation.extent = [=](Datatype& type, MPI_Aint& size) {
      return extent(process().handles.lend(type), &size, state);
    };
  register_datarep(datarep, std::move(representation));
}

void set_view(File& file, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype, const char* datarep,
              MPI_Info info) {
  const auto make_view = [&]() -> io::View {
    if ((disp == MPI_DISPLACEMENT_CURRENT) != ((file.mode() & MPI_MODE_SEQUENTIAL) != 0))
      fail(MPI_ERR_ARG, "disp is ", disp,
           ", but must be MPI_DISPLACEMENT_CURRENT with MPI_MODE_SEQUENTIAL, and otherwise not negative");
    if (disp < 0 && disp != MPI_DISPLACEMENT_CURRENT) fail(MPI_ERR_ARG, "disp is ", disp, ", and must not be negative");
    return {disp, committed_type(etype, "etype"), committed_type(filetype, "filetype"),
            io::find_representation(&at(datarep, "datarep")), (file.mode() & MPI_MODE_RDONLY) != 0};
  };
  file.set_view([&] { return with_error_class(make_view); }, [&] { return hints_of(info); });
}

/// A derived type comes back as a new one, which the program frees.
MPI_Datatype give_copy_of(Datatype& type) {
  if (type.is_predefined() || type.recipe.is_fortran_kind()) return process().handles.lend(type);
  const auto copy = objects::make<Datatype>(type.tree, type.recipe);
  copy->commit(type.layout);
  return process().handles.give(*copy);
}

void get_view(File& file, MPI_Offset* disp, MPI_Datatype* etype, MPI_Datatype* filetype, char* datarep) {
  const io::View& view = file.view();
  at(disp, "disp") = view.displacement;
  at(etype, "etype");
  at(filetype, "filetype");
  store_text(datarep, MPI_MAX_DATAREP_STRING, view.representation->name, "datarep");
  *etype = give_copy_of(*view.etype);
  *filetype = give_copy_of(*view.filetype);
}

void get_type_extent(File& file, MPI_Datatype datatype, MPI_Count* extent) {
  at(extent, "extent") =
      io::type_in_file(lookup<Datatype>(datatype, "datatype"), *file.view().representation)->extent();
}

void seek(File& file, MPI_Offset offset, int whence) {
  require_random_access(file);
  file.position = file.position_after_seek(file.position, offset, whence);
}

void seek_shared(File& file, MPI_Offset offset, int whence) {
  require_random_access(file);
  file.seek_shared(offset, whence);
}

void get_position(File& file, MPI_Offset* offset) {
  require_random_access(file);
  at(offset, "offset") = file.position;
}

void get_position_shared(File& file, MPI_Offset* offset) {
  at(offset, "offset") = file.shared().update_pointer(MPI_NO_OP);
}

void get_byte_offset(File& file, MPI_Offset offset, MPI_Offset* disp) {
  if (offset < 0) fail(MPI_ERR_ARG, "offset is ", offset, ", and must not be negative");
  at(disp, "disp") = file.view().offset_of(offset);
}

}  // namespace

VERBATIM_EXPORT(Register_datarep, 5, register_callbacks<int>)
VERBATIM_EXPORT(Register_datarep_c, 5, register_callbacks<MPI_Count>)
VERBATIM_EXPORT_ON_FILE(File_set_view, 6, set_view)
VERBATIM_EXPORT_ON_FILE(File_get_view, 5, get_view)
VERBATIM_EXPORT_ON_FILE(File_get_type_extent, 3, get_type_extent)
VERBATIM_EXPORT_ON_FILE(File_get_type_extent_c, 3, get_type_extent)
VERBATIM_EXPORT_ON_FILE(File_seek, 3, seek)
VERBATIM_EXPORT_ON_FILE(File_seek_shared, 3, seek_shared)
VERBATIM_EXPORT_ON_FILE(File_get_position, 2, get_position)
VERBATIM_EXPORT_ON_FILE(File_get_position_shared, 2, get_position_shared)
VERBATIM_EXPORT_ON_FILE(File_get_byte_offset, 3, get_byte_offset)

}  // namespace verbatim::api
