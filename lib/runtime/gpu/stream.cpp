#include "lib/runtime/gpu/stream.hpp"

#include "lib/cuda/memory.hpp"
#include "lib/runtime/gpu/rdma_writes.hpp"

namespace verbatim::runtime {
namespace {

cuda::Device& device_of_stream(cuda::Stream stream) {
  if (!cuda::is_driver_loaded())
    objects::fail(MPI_ERR_OTHER, "the program has no CUDA context; call cudaSetDevice first");
  cuda::Context context = nullptr;
  cuda::driver::context_of_stream(stream, &context);
  return cuda::memory().device_of(context);
}

}  // namespace

EnqueuedMessage::EnqueuedMessage(const Endpoint& endpoint, bool is_send)
    : Request(done_), endpoint_(endpoint), type_(endpoint.type) {
  communicator = *endpoint.communicator;
  if (!is_send) operation_.emplace<protocols::Receive>();
  std::visit([this](protocols::Operation& operation) { operation.waiter = this; }, operation_);
}

void EnqueuedMessage::begin(Process& process) {
  auto* send = std::get_if<protocols::Send>(&operation_);
  if (!send) return start_receive(process, std::get<protocols::Receive>(operation_), endpoint_);
  if (try_finish_send_at_once(process, endpoint_, SendMode::standard)) return send->complete();
  endpoint_.prepare(*send);
  process.engine().start(*send);
}

void EnqueuedMessage::report(MPI_Status* status) {
  if (const auto* receive = std::get_if<protocols::Receive>(&operation_))
    return runtime::report(*receive, endpoint_.type_to_hold(), status);
  fill(status, no_message);
  check_device(std::get<protocols::Send>(operation_));
}

StreamSteps::StreamSteps(Process& process, cuda::Stream stream)
    : process_(process),
      stream_(stream),
      device_(device_of_stream(stream)),
      needs_flush_(needs_rdma_flush(process, device_)) {
  const cuda::Memory::Use in_use(device_);
  counts_ = device_.allocate_pinned(128);
}

/// A full stream blocks its caller until the proxy has served an earlier step, so these calls hold no lock.
void StreamSteps::enqueue(StreamStep step) {
  const bool waits = !step.awaits.empty();
  const std::uint32_t number = finished() + steps_.size() + 1;
  steps_.push_back(std::move(step));
  Proxy::of(process_).add(this, shared_from_this());
  cuda::Result written{}, awaited{};
  process_.lock.without([&] {
    cuda::Context context = device_.context;
    cuda::driver::push_context.attempt(context);
    written = cuda::driver::stream_write.attempt(stream_, counts_.buffer.base(), number, 0);
    if (waits && written == cuda::success)
      awaited = cuda::driver::stream_wait.attempt(stream_, counts_.buffer.base() + 64, number, 0);
    cuda::driver::pop_context.attempt(&context);
  });
  if (written != cuda::success) steps_.pop_back();
  cuda::driver::stream_write.check(written);
  cuda::driver::stream_wait.check(awaited);
}

void StreamSteps::serve() {
  while (wants_service()) {
    StreamStep& step = steps_.front();
    if (const auto message = std::exchange(step.starts, {})) {
      message->begin(process_);
      // The program may have freed the request, or may never wait for it.
      if (!message->is_done()) under_way_.push_back(message);
    }
    for (; step.awaited < step.awaits.size(); ++step.awaited) {
      const auto& [message, status] = step.awaits[step.awaited];
      if (!message->is_done()) return;
      conclude(*message, status);
    }
    // The stream's next kernel has been submitted already.
    if (needs_flush_ && !step.awaits.empty()) flush_rdma_writes(device_);
    steps_.pop_front();
    ++finished();
  }
  while (!under_way_.empty() && under_way_.front()->is_done()) under_way_.pop_front();
  if (steps_.empty() && under_way_.empty()) Proxy::of(process_).remove(this);
}

void StreamSteps::conclude(EnqueuedMessage& message, MPI_Status* status) {
  try {
    message.report(status);
    if (status) status->MPI_ERROR = MPI_SUCCESS;
  } catch (const objects::Error& error) {
    // The program may make no further call before it uses the data.
    const auto& handler = message.communicator->errhandler;
    if (!handler || handler->is_fatal) process_.abort(1, objects::text_of("on a stream: ", error.what()));
    if (status) status->MPI_ERROR = error.code();
    if (!error_)
      error_.emplace(error.code(), objects::text_of("earlier on this stream, ", error.what())).owner =
          message.communicator.get();
  }
}

void StreamSteps::check() {
  if (error_) throw *std::exchange(error_, std::nullopt);
}

}  // namespace verbatim::runtime
