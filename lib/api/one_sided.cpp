// Puts, gets and accumulates.
#include "lib/api/mapped_access.hpp"
#include "lib/api/windows.hpp"

namespace verbatim::api {
namespace {

using datatype::Buffer;
using rma::Verb;

/// The arguments that describe the origin's, the result's or the target's elements.
struct Elements {
  const Datatype* type = nullptr;
  Buffer buffer{};
};

[[gnu::always_inline]] inline Elements local_elements(const void* address, MPI_Count count, MPI_Datatype datatype,
                                                      const char* count_name, const char* type_name) {
  if (count == 0 && datatype == MPI_DATATYPE_NULL) return {};
  const Datatype& type = committed_type(datatype, type_name);
  return {&type, buffer_of(address, count, type, count_name)};
}

[[gnu::always_inline]] inline Elements origin_elements(const void* address, MPI_Count count, MPI_Datatype datatype) {
  return local_elements(address, count, datatype, "origin_count", "origin_datatype");
}

/// Their addresses count from the displacement.
[[gnu::always_inline]] inline Elements target_elements(MPI_Count count, MPI_Datatype datatype) {
  if (count == 0 && datatype == MPI_DATATYPE_NULL) return {};
  const Datatype& type = committed_type(datatype, "target_datatype");
  const std::size_t elements = checked_count(count, type, "target_count");
  if (MPI_Count span = 0; __builtin_mul_overflow(count, type.extent, &span)) fail_bad_count(count, "target_count");
  return {&type, type.buffer(nullptr, elements)};
}

/// The start of `to` that `from` fills, as a receive's would be.
Buffer part_filled(const Elements& from, const char* from_name, const Elements& to, const char* to_name) {
  if (from.buffer.size() > to.buffer.size()) {
    fail(MPI_ERR_TRUNCATE, "the ", from_name, " has ", from.buffer.size(), " bytes, but the ", to_name,
         " has room for ", to.buffer.size(), "; check their counts and datatypes");
  }
  return to.buffer.slice(0, from.buffer.size());
}

const rma::Operator* operator_on(const Elements& target, MPI_Op op) {
  if (!lookup<objects::Op>(op, "op").is_predefined())
    fail(MPI_ERR_OP, "op was made by the program; an accumulate takes only predefined operators");
  if (target.buffer.size() == 0) return nullptr;
  const Datatype* element = target.type->element;
  if (!element) fail(MPI_ERR_TYPE, "target_datatype mixes predefined types; an accumulate needs one made of just one");
  const rma::Operator* found = process().job->operators.find(objects::handle_of<MPI_Datatype>(element->number()), op);
  if (!found) fail(MPI_ERR_OP, "op is not defined on ", element->name.c_str(), "; choose another operator");
  return found;
}

void check_same_element(const Elements& local, const char* name, const Elements& target) {
  if (local.buffer.size() == 0 || target.buffer.size() == 0) return;
  const Datatype* own = local.type->element;
  const Datatype& wanted = *target.type->element;
  if (!own || own->scalar != wanted.scalar || own->size != wanted.size)
    fail(MPI_ERR_TYPE, name, " must be made of ", wanted.name.c_str(), ", as target_datatype is");
}

void start_on(Window& window, int rank, MPI_Aint displacement, const rma::Operation& operation, rma::Tracker* tracker) {
  if (rank == MPI_PROC_NULL) return;
  check_rank(rank, window.communicator().size(), "target_rank");
  window.start(rank, displacement, operation, tracker);
}

void put(const void* origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int rank, MPI_Aint displacement,
         MPI_Count count, MPI_Datatype datatype, MPI_Win win, rma::Tracker* tracker = nullptr) {
  Window& window = window_of(win);
  const Elements origin = origin_elements(origin_addr, origin_count, origin_datatype);
  const Buffer target = part_filled(origin, "origin", target_elements(count, datatype), "target");
  start_on(window, rank, displacement, {.verb = Verb::put, .source = origin.buffer, .target = target}, tracker);
}

void get(void* origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int rank, MPI_Aint displacement,
         MPI_Count count, MPI_Datatype datatype, MPI_Win win, rma::Tracker* tracker = nullptr) {
  Window& window = window_of(win);
  const Elements target = target_elements(count, datatype);
  const Buffer result =
      part_filled(target, "target", origin_elements(origin_addr, origin_count, origin_datatype), "origin");
  start_on(window, rank, displacement, {.verb = Verb::get, .result = result, .target = target.buffer}, tracker);
}

void accumulate(const void* origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int rank,
                MPI_Aint displacement, MPI_Count count, MPI_Datatype datatype, MPI_Op op, MPI_Win win,
                rma::Tracker* tracker = nullptr) {
  Window& window = window_of(win);
  if (op == MPI_NO_OP) fail(MPI_ERR_OP, "op is MPI_NO_OP, which only the accumulates that fetch take");
  const Elements origin = origin_elements(origin_addr, origin_count, origin_datatype);
  const Elements target = target_elements(count, datatype);
  const rma::Operator* found = operator_on(target, op);
  check_same_element(origin, "origin_datatype", target);
  const Buffer changed = part_filled(origin, "origin", target, "target");
  start_on(window, rank, displacement, {Verb::accumulate, origin.buffer, {}, changed, found}, tracker);
}

void get_accumulate(const void* origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, void* result_addr,
                    MPI_Count result_count, MPI_Datatype result_datatype, int rank, MPI_Aint displacement,
                    MPI_Count count, MPI_Datatype datatype, MPI_Op op, MPI_Win win, rma::Tracker* tracker = nullptr) {
  Window& window = window_of(win);
  const Elements origin = op == MPI_NO_OP ? Elements() : origin_elements(origin_addr, origin_count, origin_datatype);
  const Elements result = local_elements(result_addr, result_count, result_datatype, "result_count", "result_datatype");
  const Elements target = target_elements(count, datatype);
  const rma::Operator* found = operator_on(target, op);
  check_same_element(origin, "origin_datatype", target);
  check_same_element(result, "result_datatype", target);
  const std::size_t changed = part_filled(origin, "origin", target, "target").size();
  rma::Operation whole{Verb::accumulate, {}, part_filled(target, "target", result, "result"), target.buffer, found};
  // What the origin does not cover is only fetched. That comes first, so that a bad range leaves nothing written.
  if (const std::size_t size = target.buffer.size(); changed < size) {
    rma::Operation rest = whole.slice(changed, size - changed);
    rest.op = operator_on(target, MPI_NO_OP);
    start_on(window, rank, displacement, rest, tracker);
    if (changed == 0) return;
    whole = whole.slice(0, changed);
  }
  whole.source = origin.buffer;
  start_on(window, rank, displacement, whole, tracker);
}

const Datatype& single_element(MPI_Datatype datatype) {
  const Datatype& type = committed_type(datatype);
  if (!type.element || type.size != type.element->size) fail(MPI_ERR_TYPE, "datatype must be a predefined type");
  return type;
}

void fetch_and_op(const void* origin_addr, void* result_addr, MPI_Datatype datatype, int rank, MPI_Aint displacement,
                  MPI_Op op, MPI_Win win) {
  single_element(datatype);
  get_accumulate(origin_addr, 1, datatype, result_addr, 1, datatype, rank, displacement, 1, datatype, op, win);
}

void compare_and_swap(const void* origin_addr, const void* compare_addr, void* result_addr, MPI_Datatype datatype,
                      int rank, MPI_Aint displacement, MPI_Win win) {
  Window& window = window_of(win);
  const Datatype& type = single_element(datatype);
  const rma::Operator* found =
      process().job->operators.find(objects::handle_of<MPI_Datatype>(type.element->number()), MPI_OP_NULL);
  if (!found)
    fail(MPI_ERR_TYPE, "datatype is ", type.element->name.c_str(), ", but must be an integer, a logical or a byte");
  const Buffer expected = buffer_of(compare_addr, 1, type);
  start_on(window, rank, displacement,
           {Verb::accumulate, buffer_of(origin_addr, 1, type), buffer_of(result_addr, 1, type), type.buffer(nullptr, 1),
            found, expected.data(), expected.kind()},
           nullptr);
}

/// It is done once its buffers may be used again.
struct WindowRequest final : rma::Tracker, runtime::Request {
  WindowRequest() : Request(done) {}
};

/// Runs `operation` with the arguments of its request form, of which the last becomes a tracker.
template <auto operation>
void with_request(auto... arguments) {
  MPI_Request& handle = at(std::get<MPI_Request*>(std::tuple(arguments...)), "request");
  handle = MPI_REQUEST_NULL;
  const auto request = objects::make<WindowRequest>();
  const auto translate = [&]<class Argument>(Argument argument) {
    if constexpr (std::is_same_v<Argument, MPI_Request*>) {
      return request.get();
    } else {
      return argument;
    }
  };
  try {
    operation(translate(arguments)...);
  } catch (...) {
    // A part that did start must not outlive its request.
    process().progress.wait_until([&] { return request->is_done(); });
    throw;
  }
  handle = process().handles.give(*request);
}

}  // namespace

VERBATIM_EXPORT_WITH_SHORTCUT(Put, 8, mapped::copy<Verb::put>, put)
VERBATIM_EXPORT_WITH_SHORTCUT(Put_c, 8, mapped::copy<Verb::put>, put)
VERBATIM_EXPORT_WITH_SHORTCUT(Get, 8, mapped::copy<Verb::get>, get)
VERBATIM_EXPORT_WITH_SHORTCUT(Get_c, 8, mapped::copy<Verb::get>, get)
VERBATIM_EXPORT_WITH_SHORTCUT(Accumulate, 9, mapped::accumulate, accumulate)
VERBATIM_EXPORT_WITH_SHORTCUT(Accumulate_c, 9, mapped::accumulate, accumulate)
VERBATIM_EXPORT_WITH_SHORTCUT(Fetch_and_op, 7, mapped::fetch_and_op, fetch_and_op)
VERBATIM_EXPORT_WITH_SHORTCUT(Compare_and_swap, 7, mapped::compare_and_swap, compare_and_swap)
VERBATIM_EXPORT_ON_WINDOW(Get_accumulate, 12, get_accumulate)
VERBATIM_EXPORT_ON_WINDOW(Get_accumulate_c, 12, get_accumulate)
VERBATIM_EXPORT_ON_WINDOW(Rput, 9, with_request<put>)
VERBATIM_EXPORT_ON_WINDOW(Rput_c, 9, with_request<put>)
VERBATIM_EXPORT_ON_WINDOW(Rget, 9, with_request<get>)
VERBATIM_EXPORT_ON_WINDOW(Rget_c, 9, with_request<get>)
VERBATIM_EXPORT_ON_WINDOW(Raccumulate, 10, with_request<accumulate>)
VERBATIM_EXPORT_ON_WINDOW(Raccumulate_c, 10, with_request<accumulate>)
VERBATIM_EXPORT_ON_WINDOW(Rget_accumulate, 13, with_request<get_accumulate>)
VERBATIM_EXPORT_ON_WINDOW(Rget_accumulate_c, 13, with_request<get_accumulate>)

}  // namespace verbatim::api
