// How a C entry point is made from a C++ function. The function checks its arguments, does its work and throws on an
// error; `VERBATIM_EXPORT` adds the lock, the error handler, and the `MPI_` and `PMPI_` names.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>

#include "include/mpi.h"
#include "lib/objects/error.hpp"
#include "lib/runtime/process.hpp"

namespace verbatim::io {
struct ErrorTarget;
}

namespace verbatim::runtime {
class Window;
}

namespace verbatim::api {

using objects::fail;
using objects::on_behalf_of;
using objects::with_memory_for;

/// Never destroyed: a program may call MPI from its own destructors and exit handlers.
union ProcessHolder {
  ProcessHolder() : process() {}
  ~ProcessHolder() {}
  runtime::Process process;
};
[[gnu::visibility("hidden")]] extern ProcessHolder process_holder;

inline runtime::Process& process() { return process_holder.process; }

/// Passes the exception being handled to the error handler of `comm`, and returns its code if the job goes on.
[[gnu::cold]] int handle_exception(const char* function, MPI_Comm comm) noexcept;
/// Runs the communicator's error handler, or the initial one if there is none. Returns the code as that has left it.
int run_error_handler(objects::Communicator* communicator, int code);
int run_error_handler(objects::Session& session, int code);
int run_error_handler(runtime::Window& window, int code);
int run_error_handler(io::ErrorTarget& file, int code);
[[noreturn, gnu::cold]] void fail_not_running();

enum class When { running, any_time };

inline MPI_Comm first_communicator() { return MPI_COMM_NULL; }
template <class First, class... Rest>
MPI_Comm first_communicator(First first, Rest... rest) {
  if constexpr (std::is_same_v<First, MPI_Comm>) {
    return first;
  } else {
    return first_communicator(rest...);
  }
}

template <When when, class Body>
[[gnu::always_inline]] inline int enter(const char* function, MPI_Comm comm, Body body) noexcept {
  const runtime::Lock::Guard guard(process().lock);
  try {
    if (when == When::running) {
      if (process().stage.load(std::memory_order_relaxed) != runtime::Stage::running) [[unlikely]]
        fail_not_running();
      process().current_call = function;
    }
    body();
    if (when == When::running) process().leave_call();
    return MPI_SUCCESS;
  } catch (...) {
    return handle_exception(function, comm);
  }
}

/// For a body that reads only atomics and constants. Any thread may ask these things, whatever holds the lock.
template <class Body>
int enter_unlocked(const char* function, Body body) noexcept {
  try {
    body();
    return MPI_SUCCESS;
  } catch (const objects::Error& error) {
    return enter<When::any_time>(function, MPI_COMM_NULL, [&] { throw error; });
  }
}

template <class Function>
struct Signature;
template <class Result, class... Parameters>
struct Signature<Result(Parameters...)> {
  template <std::size_t index>
  using Parameter = std::tuple_element_t<index, std::tuple<Parameters...>>;
};

}  // namespace verbatim::api

// An entry point takes the types of its parameters from mpi.h, and only their number is given here.
#define VERBATIM_PARAMETER(name, index) ::verbatim::api::Signature<decltype(::MPI_##name)>::Parameter<index> a##index
#define VERBATIM_UNUSED_PARAMETER(name, index) [[maybe_unused]] VERBATIM_PARAMETER(name, index)
#define VERBATIM_ARGUMENT(name, index) a##index
#define VERBATIM_EACH_0(item, name)
#define VERBATIM_EACH_1(item, name) item(name, 0)
#define VERBATIM_EACH_2(item, name) VERBATIM_EACH_1(item, name), item(name, 1)
#define VERBATIM_EACH_3(item, name) VERBATIM_EACH_2(item, name), item(name, 2)
#define VERBATIM_EACH_4(item, name) VERBATIM_EACH_3(item, name), item(name, 3)
#define VERBATIM_EACH_5(item, name) VERBATIM_EACH_4(item, name), item(name, 4)
#define VERBATIM_EACH_6(item, name) VERBATIM_EACH_5(item, name), item(name, 5)
#define VERBATIM_EACH_7(item, name) VERBATIM_EACH_6(item, name), item(name, 6)
#define VERBATIM_EACH_8(item, name) VERBATIM_EACH_7(item, name), item(name, 7)
#define VERBATIM_EACH_9(item, name) VERBATIM_EACH_8(item, name), item(name, 8)
#define VERBATIM_EACH_10(item, name) VERBATIM_EACH_9(item, name), item(name, 9)
#define VERBATIM_EACH_11(item, name) VERBATIM_EACH_10(item, name), item(name, 10)
#define VERBATIM_EACH_12(item, name) VERBATIM_EACH_11(item, name), item(name, 11)
#define VERBATIM_EACH_13(item, name) VERBATIM_EACH_12(item, name), item(name, 12)
#define VERBATIM_PARAMETERS(name, arity) VERBATIM_EACH_##arity(VERBATIM_PARAMETER, name)
#define VERBATIM_UNUSED_PARAMETERS(name, arity) VERBATIM_EACH_##arity(VERBATIM_UNUSED_PARAMETER, name)
#define VERBATIM_ARGUMENTS(arity) VERBATIM_EACH_##arity(VERBATIM_ARGUMENT, unused)

/// Begins the definition of `PMPI_name`, and makes `MPI_name` a weak alias of it. The bindings use a third name.
#define VERBATIM_DEFINE(Result, name)                                                                                \
  extern "C" [[gnu::weak, gnu::alias("PMPI_" #name), gnu::visibility("default")]] decltype(::MPI_##name) MPI_##name; \
  extern "C" [[gnu::alias("PMPI_" #name), gnu::visibility("default")]] decltype(::MPI_##name) verbatim_##name;       \
  extern "C" [[gnu::visibility("default")]] Result PMPI_##name

#define VERBATIM_ENTER(when, name, arity, ...) \
  return enter<When::when>("MPI_" #name, first_communicator(VERBATIM_ARGUMENTS(arity)), [&] { __VA_ARGS__; })

/// Exports `body`, which takes the entry point's arguments, for use while the world model or a session is open.
#define VERBATIM_EXPORT(name, arity, body)                                 \
  VERBATIM_DEFINE(int, name)(VERBATIM_PARAMETERS(name, arity)) {           \
    VERBATIM_ENTER(running, name, arity, body(VERBATIM_ARGUMENTS(arity))); \
  }

/// Likewise for use at any time.
#define VERBATIM_EXPORT_ANY_TIME(name, arity, body)                         \
  VERBATIM_DEFINE(int, name)(VERBATIM_PARAMETERS(name, arity)) {            \
    VERBATIM_ENTER(any_time, name, arity, body(VERBATIM_ARGUMENTS(arity))); \
  }

#define VERBATIM_EXPORT_UNLOCKED(name, arity, body)                                \
  VERBATIM_DEFINE(int, name)(VERBATIM_PARAMETERS(name, arity)) {                   \
    return enter_unlocked("MPI_" #name, [&] { body(VERBATIM_ARGUMENTS(arity)); }); \
  }

/// Exports one body as a function and as its large-count twin.
#define VERBATIM_EXPORT_WITH_C(name, arity, body) \
  VERBATIM_EXPORT(name, arity, body)              \
  VERBATIM_EXPORT(name##_c, arity, body)
