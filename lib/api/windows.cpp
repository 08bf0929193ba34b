// Making and freeing windows, and their memory, names, hints and error handlers.
#include "lib/api/windows.hpp"

#include <algorithm>

#include "lib/api/info.hpp"
#include "lib/system/text.hpp"
#include "protocols/rma/error.hpp"

namespace verbatim::api {
namespace {

// Hints

bool is_boolean(std::string_view value) { return value == "true" || value == "false"; }
bool is_size(std::string_view value) { return system::parse_size(value).has_value(); }
bool is_choice_of_ops(std::string_view value) { return value == "same_op" || value == "same_op_no_op"; }
bool is_ordering(std::string_view value) {
  return value == "none" || std::ranges::all_of(system::split(value, ','), [](std::string_view order) {
           return order == "rar" || order == "raw" || order == "war" || order == "waw";
         });
}

struct WindowHint {
  std::string_view key;
  std::string_view default_value;
  bool (*is_good)(std::string_view value);
  bool can_change = true;
};

constexpr std::string_view spreads_memory = "alloc_shared_noncontig";
constexpr std::array<WindowHint, 7> window_hints{{{"no_locks", "false", is_boolean},
                                                  {"accumulate_ordering", "rar,raw,war,waw", is_ordering},
                                                  {"accumulate_ops", "same_op_no_op", is_choice_of_ops},
                                                  {"mpi_accumulate_granularity", "0", is_size},
                                                  {"same_size", "false", is_boolean, false},
                                                  {"same_disp_unit", "false", is_boolean, false},
                                                  {spreads_memory, "false", is_boolean, false}}};

/// Keeps those that are known and have good values.
void update_window_hints(objects::Hints& kept, const objects::Hints& given) {
  for (const WindowHint& hint : window_hints) {
    const bool is_new = !kept.get(hint.key);
    if (is_new) kept.set(hint.key, hint.default_value);
    const std::string* text = given.get(hint.key);
    if (!text || !(is_new || hint.can_change)) continue;
    const std::string value = system::lower_case(system::trim(*text));
    if (hint.is_good(value)) kept.set(hint.key, value);
  }
}

void set_window_info(MPI_Win win, MPI_Info info) { update_window_hints(window_of(win).hints, hints_of(info)); }
void get_window_info(MPI_Win win, MPI_Info* info_used) { give_info(window_of(win).hints, info_used); }

// Making and freeing

void* make_window(runtime::WindowShape shape, MPI_Info info, MPI_Comm comm, MPI_Win* win) {
  at(win, "win") = MPI_WIN_NULL;
  Communicator& parent = intracommunicator_of(comm);
  if (shape.size < 0) fail(MPI_ERR_SIZE, "size is ", shape.size, ", and must not be negative");
  if (shape.unit <= 0) fail(MPI_ERR_DISP, "disp_unit is ", shape.unit, ", and must be at least 1");
  objects::Hints hints;
  update_window_hints(hints, hints_of(info));
  hints.set("mpi_memory_alloc_kinds", parent.session ? parent.session->memory_kinds : memory_kinds());
  if (shape.flavor == MPI_WIN_FLAVOR_ALLOCATE || shape.flavor == MPI_WIN_FLAVOR_SHARED) {
    // A page of its own lies near the rank that touches it first.
    const bool is_contiguous = shape.flavor == MPI_WIN_FLAVOR_SHARED && *hints.get(spreads_memory) == "false";
    const std::size_t wanted = minimum_alignment(hints_of(info));
    shape.alignment = !is_contiguous ? std::max(wanted, system::page_size()) : parent.rank() == 0 ? wanted : 1;
    if (wanted > 1) hints.set("mpi_minimum_memory_alignment", std::to_string(wanted));
  }
  const auto window = objects::make<Window>(process(), parent, shape);
  window->hints = std::move(hints);
  *win = process().handles.give(*window);
  return window->base();
}

void create_window(void* base, MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm, MPI_Win* win) {
  if (!base && size > 0) fail(MPI_ERR_BASE, "base is a null pointer, but size is not 0");
  const datatype::MemoryKind kind = bytes_at(base, std::max<MPI_Aint>(size, 0)).kind();
  make_window({.flavor = MPI_WIN_FLAVOR_CREATE, .base = base, .size = size, .unit = disp_unit, .kind = kind}, info,
              comm, win);
}

template <int flavor>
void allocate_window(MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm, void* baseptr, MPI_Win* win) {
  void*& base = at(static_cast<void**>(baseptr), "baseptr");
  base = make_window({flavor, nullptr, size, disp_unit}, info, comm, win);
}

void create_dynamic_window(MPI_Info info, MPI_Comm comm, MPI_Win* win) {
  make_window({MPI_WIN_FLAVOR_DYNAMIC}, info, comm, win);
}

void free_window(MPI_Win* win) {
  on_window(at(win, "win"), [&] {
    auto& window = lookup_to_free<Window>(win, "win");
    window.protocol().epochs.check_closed();
    if (window.kernel_window) fail(MPI_ERR_RMA_SYNC, "win has a handle for kernels; call MPIX_Kernel_win_free first");
    window.attributes.clear(window);
    window.close();
    objects::Handles::take_back(window);
  });
  *win = MPI_WIN_NULL;
}

// Memory

rma::Attachments& attachments_of(MPI_Win win) {
  const Window& window = window_of(win);
  if (window.flavor() != MPI_WIN_FLAVOR_DYNAMIC)
    fail(MPI_ERR_RMA_FLAVOR, "win is not dynamic; make one with MPI_Win_create_dynamic");
  return window.protocol().attachments;
}

void attach_memory(MPI_Win win, void* base, MPI_Aint size) {
  rma::Attachments& attachments = attachments_of(win);
  if (size < 0) fail(MPI_ERR_SIZE, "size is ", size, ", and must not be negative");
  if (!base && size > 0) fail(MPI_ERR_BASE, "base is a null pointer, but size is not 0");
  const datatype::Buffer memory = bytes_at(base, size);
  attachments.attach(memory.footprint(), memory.kind());
}

void detach_memory(MPI_Win win, const void* base) {
  attachments_of(win).detach(reinterpret_cast<std::uintptr_t>(base));
}

void shared_query(MPI_Win win, int rank, MPI_Aint* size, auto* disp_unit, void* baseptr) {
  const Window& window = window_of(win);
  if (window.flavor() == MPI_WIN_FLAVOR_DYNAMIC)
    fail(MPI_ERR_RMA_FLAVOR, "win is dynamic, so it shares no memory; make one with MPI_Win_allocate_shared");
  rma::Window& protocol = window.protocol();
  if (rank == MPI_PROC_NULL) rank = protocol.first_rank_with_memory();
  check_rank(rank, window.communicator().size(), "rank");
  const rma::Target& target = protocol.target(rank);
  const bool is_addressable =
      target.is_mapped && (target.mapped_kind == datatype::MemoryKind::host || rank == protocol.rank);
  at(size, "size") = is_addressable ? static_cast<MPI_Aint>(target.memory.length) : 0;
  store_count(disp_unit, static_cast<MPI_Count>(target.card.unit), "disp_unit");
  // In a contiguous window even an empty segment has a place.
  const bool has_place = is_addressable && (*size > 0 || *window.hints.get(spreads_memory) == "false");
  at(static_cast<void**>(baseptr), "baseptr") = has_place ? reinterpret_cast<void*>(target.memory.address) : nullptr;
}

// Groups, names and error handlers

void get_window_group(MPI_Win win, MPI_Group* group) {
  MPI_Group& given = at(group, "group");
  given = process().handles.give(window_of(win).communicator().local_group());
}

void set_window_name(MPI_Win win, const char* name) { window_of(win).set_name(object_name(name, "win_name")); }

void get_window_name(MPI_Win win, char* name, int* length) {
  const std::string_view text = win == MPI_WIN_NULL ? std::string_view("MPI_WIN_NULL") : window_of(win).name();
  at(length, "resultlen") = store_text(name, MPI_MAX_OBJECT_NAME, text, "win_name");
}

void set_window_errhandler(MPI_Win win, MPI_Errhandler errhandler) {
  Window& window = window_of(win);
  window.errhandler = errhandler_for(Window::kind, errhandler);
}

void get_window_errhandler(MPI_Win win, MPI_Errhandler* errhandler) {
  MPI_Errhandler& handle = at(errhandler, "errhandler");
  handle = process().handles.give(*window_of(win).errhandler);
}

void call_window_errhandler(MPI_Win win, int errorcode) { run_error_handler(window_of(win), errorcode); }

}  // namespace

void blame(MPI_Win win) {
  on_behalf_of(process().handles.find<Window>(win), [] {
    try {
      throw;
    } catch (const rma::Error& error) {
      using Cause = rma::Error::Cause;
      fail(error.cause == Cause::range        ? MPI_ERR_RMA_RANGE
           : error.cause == Cause::attachment ? MPI_ERR_RMA_ATTACH
                                              : MPI_ERR_RMA_SYNC,
           error.what());
    }
  });
  __builtin_unreachable();
}

VERBATIM_EXPORT_WITH_C(Win_create, 6, create_window)
VERBATIM_EXPORT_WITH_C(Win_allocate, 6, allocate_window<MPI_WIN_FLAVOR_ALLOCATE>)
VERBATIM_EXPORT_WITH_C(Win_allocate_shared, 6, allocate_window<MPI_WIN_FLAVOR_SHARED>)
VERBATIM_EXPORT(Win_create_dynamic, 3, create_dynamic_window)
VERBATIM_EXPORT(Win_free, 1, free_window)
VERBATIM_EXPORT_ON_WINDOW(Win_attach, 3, attach_memory)
VERBATIM_EXPORT_ON_WINDOW(Win_detach, 2, detach_memory)
VERBATIM_EXPORT_ON_WINDOW(Win_shared_query, 5, shared_query)
VERBATIM_EXPORT_ON_WINDOW(Win_shared_query_c, 5, shared_query)
VERBATIM_EXPORT_ON_WINDOW(Win_get_group, 2, get_window_group)
VERBATIM_EXPORT_ON_WINDOW(Win_set_name, 2, set_window_name)
VERBATIM_EXPORT_ON_WINDOW(Win_get_name, 3, get_window_name)
VERBATIM_EXPORT_ON_WINDOW(Win_set_info, 2, set_window_info)
VERBATIM_EXPORT_ON_WINDOW(Win_get_info, 2, get_window_info)
VERBATIM_EXPORT_ON_WINDOW(Win_set_errhandler, 2, set_window_errhandler)
VERBATIM_EXPORT_ON_WINDOW(Win_get_errhandler, 2, get_window_errhandler)
VERBATIM_EXPORT_ON_WINDOW(Win_call_errhandler, 2, call_window_errhandler)

}  // namespace verbatim::api
