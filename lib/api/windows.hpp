// How the entry points that take a window are made. Their errors go to the window's handler.
#pragma once

#include "lib/api/arguments.hpp"
#include "lib/runtime/window.hpp"

namespace verbatim::api {

namespace rma = protocols::rma;
using runtime::Window;

inline Window& window_of(MPI_Win win) { return lookup<Window>(win, "win"); }

/// Throws the exception being handled again, as an error that belongs to the window.
[[noreturn, gnu::cold]] void blame(MPI_Win win);

template <class... Arguments>
MPI_Win window_among(Arguments... arguments) {
  return std::get<MPI_Win>(std::tuple(arguments...));
}

[[gnu::always_inline]] inline void on_window(MPI_Win win, auto body) {
  try {
    body();
  } catch (...) {
    blame(win);
  }
}

/// The shortest way, from the thread that has the lock's bias to a target that it has used before.
/// Whatever `action` declines, bad arguments included, takes the ordinary way.
[[gnu::always_inline]] inline bool try_known_target(MPI_Win win, int rank, auto action) {
  return process().lock.try_briefly([&]() __attribute__((always_inline)) {
    Window* window = process().handles.find<Window>(win);
    rma::Target* target = window ? window->find_target(rank) : nullptr;
    return target && action(*window, *target);
  });
}

}  // namespace verbatim::api

#define VERBATIM_ENTER_WINDOW(name, arity, body) \
  VERBATIM_ENTER(running, name, arity,           \
                 on_window(window_among(VERBATIM_ARGUMENTS(arity)), [&] { body(VERBATIM_ARGUMENTS(arity)); }))

#define VERBATIM_EXPORT_ON_WINDOW(name, arity, body) \
  VERBATIM_DEFINE(int, name)(VERBATIM_PARAMETERS(name, arity)) { VERBATIM_ENTER_WINDOW(name, arity, body); }

/// Likewise, but it first tries `shortcut`, which takes the same arguments and returns whether it has done the work.
#define VERBATIM_EXPORT_WITH_SHORTCUT(name, arity, shortcut, body)                                         \
  [[gnu::noinline]] static int ordinary_##name(VERBATIM_PARAMETERS(name, arity)) noexcept {                \
    VERBATIM_ENTER_WINDOW(name, arity, body);                                                              \
  }                                                                                                        \
  VERBATIM_DEFINE(int, name)(VERBATIM_PARAMETERS(name, arity)) {                                           \
    return shortcut(VERBATIM_ARGUMENTS(arity)) ? MPI_SUCCESS : ordinary_##name(VERBATIM_ARGUMENTS(arity)); \
  }
