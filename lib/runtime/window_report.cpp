#include "lib/runtime/window_report.hpp"

#include "lib/runtime/window.hpp"

namespace verbatim::runtime {
namespace {

using objects::text_of;
using rma::LockMode;
using rma::LockName;

std::string wanted_lock_text(const rma::LockRequest& request) {
  const bool is_reader = request.mode() == LockMode::reader;
  switch (request.name()) {
    case LockName::accumulates: return text_of("the turn to accumulate at rank ", request.owner().rank);
    case LockName::window:
      return text_of(is_reader ? "a shared" : "an exclusive", " lock on rank ", request.owner().rank);
    case LockName::all: break;
  }
  return is_reader ? "a lock on all ranks" : "an exclusive lock";
}

std::string holders_text(const rma::LockRequest& request) {
  const rma::Claims claims = request.last_seen_claims();
  if (!claims.conflict_with(request.mode())) return "behind ranks that asked earlier, or whose host has not answered";
  const std::uint64_t count = claims.readers() + claims.writers();
  const std::string_view held = request.name() == LockName::accumulates ? "it"
                                : claims.writers() > 0                  ? "an exclusive lock"
                                : request.name() == LockName::all       ? "a lock on all ranks"
                                                                        : "a shared lock";
  return count == 1 ? text_of("while rank ", claims.rank(), " holds ", held)
                    : text_of("while ", count, " ranks hold ", held);
}

void describe_waits_of(const Window& window, std::vector<std::string>& lines) {
  const rma::Window& protocol = window.protocol();
  const std::string where = " of " + window.title();
  for (const rma::LockRequest& request : protocol.waiting_locks) {
    lines.push_back(text_of(wanted_lock_text(request), where, ", ", holders_text(request)));
  }
  for (const int rank : protocol.epochs.missing_posts()) lines.push_back(text_of("MPI_Win_post by rank ", rank, where));
  for (const int rank : protocol.epochs.missing_completions()) {
    lines.push_back(text_of("MPI_Win_complete by rank ", rank, where));
  }
  for (const rma::Target& target : protocol.unflushed) {
    lines.push_back(text_of("operations on rank ", target.rank, where, ", not yet flushed"));
  }
  if (window.is_in_fence) lines.push_back("the fence" + where);
}

}  // namespace

std::vector<std::string> describe_window_waits(const objects::Handles& handles) {
  std::vector<std::string> lines;
  handles.find_if<Window>([&](const Window& window) {
    if (window.user_references() > 0) describe_waits_of(window, lines);
    return false;
  });
  return lines;
}

}  // namespace verbatim::runtime
