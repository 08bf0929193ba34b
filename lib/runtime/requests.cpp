#include "lib/runtime/requests.hpp"

#include <algorithm>

#include "lib/runtime/process.hpp"

namespace verbatim::runtime {

void Orphans::adopt(Process& process, Request& request) {
  if (request.is_idle()) return request.dispose(process);
  requests_.push_back(&request);
  // Sweeping only when their number has doubled keeps the cost of each constant.
  if (requests_.size() < size_at_next_sweep_) return;
  process.progress.step();
  dispose_of_idle(process);
  size_at_next_sweep_ = 2 * requests_.size() + 16;
}

void Orphans::dispose_of_idle(Process& process) {
  const auto idle = std::ranges::partition(requests_, [](const Request* request) { return !request->is_idle(); });
  for (Request* request : idle) request->dispose(process);
  requests_.erase(idle.begin(), idle.end());
}

bool Orphans::has_any_on(const objects::Communicator& communicator) const {
  return std::ranges::any_of(
      requests_, [&](Request* request) { return !request->is_done() && request->communicator.get() == &communicator; });
}

bool Orphans::has_any_in(const objects::Session& session) const {
  return std::ranges::any_of(requests_, [&](Request* request) {
    return !request->is_done() && request->communicator && request->communicator->session.get() == &session;
  });
}

}  // namespace verbatim::runtime
