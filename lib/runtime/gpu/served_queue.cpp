#include "lib/runtime/gpu/served_queue.hpp"

namespace verbatim::runtime {

using Verb = cuda::WorkRequest::Verb;

ServedQueue::ServedQueue(rma::Window& window, int rank, const datatype::Buffer& own, const rma::Operator& add,
                         std::byte* memory, std::uint32_t depth)
    : window_(window), rank_(rank), own_(own), add_(add), queue_(memory, rank + 1, depth) {}

/// Requests go in batches, each of which completes once it is at the target. A signal begins a new batch, so that it
/// follows the data before it.
void ServedQueue::serve() {
  while (queue_.is_busy()) {
    rma::Target& target = window_.target(rank_);
    if (!target.flush(awaited_)) return;
    rma::fence_memory();
    queue_.complete();
    constexpr std::size_t most_outstanding = 64;
    while (const std::optional<cuda::WorkRequest> request = queue_.peek()) {
      const bool is_good_request = is_good(*request);
      if (queue_.has_uncompleted() &&
          (request->is_signal() || !is_good_request || target.outstanding() >= most_outstanding))
        break;
      queue_.take();
      is_good_request ? start(*request) : queue_.complete(/*is_last_bad=*/true);
    }
    awaited_ = target.started();
  }
}

bool ServedQueue::is_good(const cuda::WorkRequest& request) const {
  const auto holds = [&](std::size_t size, std::size_t offset) {
    return offset <= size && request.length <= size - offset;
  };
  return request.verb != Verb::malformed && holds(window_.target(rank_).memory.length, request.remote_offset) &&
         (request.is_signal() || holds(own_.size(), request.local_offset));
}

void ServedQueue::start(const cuda::WorkRequest& request) {
  rma::Operation operation{.target = {request.remote_offset, nullptr, 0, request.length}};
  if (request.is_signal()) {
    signal_value_ = request.value;
    operation.source = {&signal_value_, sizeof signal_value_};
  } else {
    (request.verb == Verb::read ? operation.result : operation.source) =
        own_.slice(request.local_offset, request.length);
  }
  if (request.verb == Verb::read) operation.verb = rma::Verb::get;
  if (request.verb == Verb::add_to_signal) {
    operation.verb = rma::Verb::accumulate;
    operation.op = &add_;
  }
  window_.start(window_.target(rank_), 0, operation);
}

}  // namespace verbatim::runtime
