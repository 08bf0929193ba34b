#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "lib/api/arguments.hpp"

namespace verbatim::api {

/// Calls `body` with the session and the other arguments. Its errors go to the session's handler.
template <auto body>
void in_session(MPI_Session handle, auto... arguments) {
  auto& session = lookup<Session>(handle, "session");
  if (!session.is_open()) fail_bad_handle(Session::kind, "session");
  on_behalf_of(session, [&] { body(session, arguments...); });
}

/// The members of the process set with this name, if there is one.
std::optional<std::vector<objects::PeerId>> process_set(std::string_view name);

}  // namespace verbatim::api
