// MPICH's streams. Each call that is put on a CUDA stream becomes a numbered step. The stream writes that number to
// pinned memory when it gets there, the proxy carries out the step, and if the step waits, so does the stream.
#pragma once

#include <deque>
#include <variant>

#include "lib/cuda/device.hpp"
#include "lib/runtime/gpu/proxy.hpp"
#include "lib/runtime/messages.hpp"

namespace verbatim::runtime {

/// A send or a receive that starts when its stream reaches it.
class EnqueuedMessage final : public Request, private protocols::Waiter {
 public:
  EnqueuedMessage(const Endpoint& endpoint, bool is_send);

  void begin(Process& process);
  void report(MPI_Status* status) override;

 private:
  void wake() override { done_ = true; }

  bool done_ = false;
  Endpoint endpoint_;
  objects::Ref<objects::Datatype> type_;
  std::variant<protocols::Send, protocols::Receive> operation_;
};

struct StreamStep {
  objects::Ref<EnqueuedMessage> starts;
  std::vector<std::pair<objects::Ref<EnqueuedMessage>, MPI_Status*>> awaits;
  std::size_t awaited = 0;  ///< How many of those have ended.
};

class StreamSteps final : public Proxy::Client, public std::enable_shared_from_this<StreamSteps> {
 public:
  StreamSteps(Process& process, cuda::Stream stream);

  void enqueue(StreamStep step);
  /// Throws, once, the first error of the steps that have ended.
  void check();

 private:
  bool wants_service() const override { return reached() != finished(); }
  void serve() override;
  void conclude(EnqueuedMessage& message, MPI_Status* status);
  // Counts of steps. Each word has one writer, and a cache line to itself.
  std::atomic_ref<std::uint32_t> reached() const { return std::atomic_ref(counts_.as<std::uint32_t>()[0]); }
  std::atomic_ref<std::uint32_t> finished() const { return std::atomic_ref(counts_.as<std::uint32_t>()[16]); }

  Process& process_;
  cuda::Stream stream_;
  cuda::Device& device_;
  bool needs_flush_;
  cuda::Block counts_;
  std::deque<StreamStep> steps_;
  std::deque<objects::Ref<EnqueuedMessage>> under_way_;
  std::optional<objects::Error> error_;
};

struct Stream : objects::Object {
  using Handle = MPIX_Stream;
  static constexpr objects::Kind kind = objects::Kind::stream;
  Stream() : Object(kind) {}

  std::shared_ptr<StreamSteps> steps;  ///< Null unless it has a CUDA stream.
};

/// What a communicator with streams keeps.
struct Streams {
  std::vector<objects::Ref<Stream>> own;  ///< Null for `MPIX_STREAM_NULL`.
  std::vector<int> counts;                ///< Of each rank.
  int most = 1;
  /// Messages match only between the streams that they name. So each pair of indices, but for the first, has a
  /// duplicate.
  std::vector<objects::Ref<objects::Communicator>> duplicates;
};

}  // namespace verbatim::runtime
