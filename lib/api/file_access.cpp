// Reads and writes: at an offset or a pointer, alone or together, and blocking, nonblocking or split.
#include "lib/api/files.hpp"
#include "lib/io/access.hpp"
#include "lib/system/text.hpp"

namespace verbatim::api {
namespace file_access {
namespace {

using io::Access;
using io::Direction;

/// Where an access starts, and whether it is collective.
enum class Way { at, at_all, individual, individual_all, shared, ordered };

struct Call {
  Direction direction;
  Way way;
  MPI_Offset offset;
  const void* buf;
  MPI_Count count;
  MPI_Datatype datatype;

  io::Company company() const {
    if (way == Way::ordered) return io::Company::ordered;
    return way == Way::at_all || way == Way::individual_all ? io::Company::collective : io::Company::alone;
  }
};

io::Conversion checked_data(File& file, const Call& call) {
  require_access(file, call.direction);
  if (call.way != Way::shared && call.way != Way::ordered) require_random_access(file);
  if (call.offset < 0) fail(MPI_ERR_ARG, "offset is ", call.offset, ", and must not be negative");
  if (call.count == 0 && call.datatype == MPI_DATATYPE_NULL) return {};
  Datatype& type = committed_type(call.datatype);
  const datatype::Buffer buffer = buffer_of(call.buf, call.count, type);
  if (buffer.size() > 0 && file.view().filetype->size == 0 && call.direction == Direction::write)
    fail(MPI_ERR_TYPE, "the view's filetype is empty, so the data has nowhere to go; set another view");
  return {*file.view().representation, call.direction, {const_cast<void*>(call.buf), call.count, type, buffer}};
}

/// Checks the call and moves its pointer. `has_claimed` tells whether an ordered one has met the other ranks.
Ref<Access> plan(File& file, const Call& call, bool& has_claimed) {
  io::Conversion data = checked_data(file, call);
  const std::size_t size = data.file_data().size();
  const MPI_Offset etypes = file.view().etypes_in(size);
  const bool is_individual = call.way == Way::individual || call.way == Way::individual_all;
  has_claimed = true;
  const MPI_Offset position = is_individual              ? file.position
                              : call.way == Way::shared  ? file.shared().update_pointer(MPI_SUM, etypes)
                              : call.way == Way::ordered ? file.claim_in_rank_order(etypes)
                                                         : call.offset;
  io::Transfer transfer{call.direction, file.view().places(position, size), file.view().is_in_order(position, size),
                        data.file_data()};
  if (is_individual && !transfer.places.empty()) file.position += etypes;
  return objects::make<Access>(file, std::move(data), std::move(transfer), call.company());
}

/// A rank whose arguments are bad still takes part in a collective call, with no data, so that no other hangs.
Ref<Access> prepare(File& file, const Call& call, auto check_form) {
  bool has_claimed = false;
  try {
    check_form();
    return plan(file, call, has_claimed);
  } catch (const objects::Error&) {
    if (call.company() == io::Company::alone) throw;
    if (call.way == Way::ordered && !has_claimed) file.claim_in_rank_order(0);
    const auto stand_in = objects::make<Access>(file, io::Conversion(), io::Transfer{call.direction}, call.company());
    process().handles.give<runtime::Request>(*stand_in);
    stand_in->launch();
    process().requests.orphans.adopt(process(), *stand_in);
    throw;
  }
}

// The last argument tells the form.

void start(File& file, const Call& call, MPI_Status* status) {
  const Ref<Access> access = prepare(file, call, [] {});
  access->run();
  access->report(status);
}

void start(File& file, const Call& call, MPI_Request* request) {
  const Ref<Access> access = prepare(file, call, [&] { at(request, "request") = MPI_REQUEST_NULL; });
  *request = process().handles.give<runtime::Request>(*access);
  access->launch();
}

int split_kind_of(Direction direction, Way way) { return 2 * static_cast<int>(way) + static_cast<int>(direction); }

void start(File& file, const Call& call) {
  if (file.split_access) {
    fail(MPI_ERR_IO, "a split collective access to ", system::quoted_text(file.storage.name()),
         " has begun already; call its _end function first");
  }
  const Ref<Access> access = prepare(file, call, [] {});
  process().handles.lend<runtime::Request>(*access);
  file.split_access = *access;
  file.split_kind = split_kind_of(call.direction, call.way);
  access->launch();
}

template <Direction direction, Way way>
void end(File& file, const void* /*buf*/, MPI_Status* status) {
  if (!file.split_access || file.split_kind != split_kind_of(direction, way)) {
    fail(MPI_ERR_IO, "no split collective access of this kind to ", system::quoted_text(file.storage.name()),
         " has begun; call the matching _begin function first");
  }
  const Ref<runtime::Request> access = std::exchange(file.split_access, nullptr);
  process().progress.wait_until([&] { return access->is_done(); });
  access->report(status);
}

template <Direction direction, Way way>
void begin(File& file, MPI_Offset offset, const void* buf, MPI_Count count, MPI_Datatype datatype, auto... result) {
  start(file, {direction, way, offset, buf, count, datatype}, result...);
}

template <Direction direction, Way way>
void begin(File& file, const void* buf, MPI_Count count, MPI_Datatype datatype, auto... result) {
  start(file, {direction, way, 0, buf, count, datatype}, result...);
}

}  // namespace
}  // namespace file_access

/// Exports a read, a write, and their large-count twins.
#define VERBATIM_EXPORT_ACCESS(prefix, suffix, arity, way)                                 \
  VERBATIM_EXPORT_ON_FILE(File_##prefix##read##suffix, arity,                              \
                          file_access::begin<io::Direction::read, file_access::Way::way>)  \
  VERBATIM_EXPORT_ON_FILE(File_##prefix##read##suffix##_c, arity,                          \
                          file_access::begin<io::Direction::read, file_access::Way::way>)  \
  VERBATIM_EXPORT_ON_FILE(File_##prefix##write##suffix, arity,                             \
                          file_access::begin<io::Direction::write, file_access::Way::way>) \
  VERBATIM_EXPORT_ON_FILE(File_##prefix##write##suffix##_c, arity,                         \
                          file_access::begin<io::Direction::write, file_access::Way::way>)

#define VERBATIM_EXPORT_SPLIT_ACCESS(suffix, arity, way)                                                            \
  VERBATIM_EXPORT_ACCESS(, suffix##_begin, arity, way)                                                              \
  VERBATIM_EXPORT_ON_FILE(File_read##suffix##_end, 3, file_access::end<io::Direction::read, file_access::Way::way>) \
  VERBATIM_EXPORT_ON_FILE(File_write##suffix##_end, 3, file_access::end<io::Direction::write, file_access::Way::way>)

VERBATIM_EXPORT_ACCESS(, _at, 6, at)
VERBATIM_EXPORT_ACCESS(i, _at, 6, at)
VERBATIM_EXPORT_ACCESS(, _at_all, 6, at_all)
VERBATIM_EXPORT_ACCESS(i, _at_all, 6, at_all)
VERBATIM_EXPORT_SPLIT_ACCESS(_at_all, 5, at_all)
VERBATIM_EXPORT_ACCESS(, , 5, individual)
VERBATIM_EXPORT_ACCESS(i, , 5, individual)
VERBATIM_EXPORT_ACCESS(, _all, 5, individual_all)
VERBATIM_EXPORT_ACCESS(i, _all, 5, individual_all)
VERBATIM_EXPORT_SPLIT_ACCESS(_all, 4, individual_all)
VERBATIM_EXPORT_ACCESS(, _shared, 5, shared)
VERBATIM_EXPORT_ACCESS(i, _shared, 5, shared)
VERBATIM_EXPORT_ACCESS(, _ordered, 5, ordered)
VERBATIM_EXPORT_SPLIT_ACCESS(_ordered, 4, ordered)

}  // namespace verbatim::api
