#include "lib/runtime/gpu/kernel_window.hpp"

#include <algorithm>

#include "lib/cuda/detection.hpp"
#include "lib/cuda/host_mapping.hpp"
#include "lib/cuda/memory.hpp"
#include "lib/runtime/window_memory.hpp"

namespace verbatim::runtime {

KernelWindow::KernelWindow(Process& process, Window& window, KernelWindowOptions options)
    : process_(process), window_(window) {
  rma::Window& protocol = window.protocol();
  const datatype::Range memory = protocol.target(protocol.rank).memory;
  own_ = {memory.address, nullptr, 0, memory.length, protocol.memory_kind};
  Attempts attempt;
  cuda::Device* device = nullptr;
  attempt([&] { device = cuda::is_driver_loaded() ? cuda::memory().device_beside(own_.base()) : nullptr; });
  if (process.settings.cuda.consumer == system::QueueConsumer::adapter)
    adapter_.emplace(process, window, own_, device, options.depth, attempt);
  if (device) attempt([&] { describe_to_kernels(*device, options); });

  // This also keeps every kernel from starting until its peers' queue pairs are connected.
  const std::vector<char> failures =
      gather_from_all(process, window.communicator(), attempt.failure.empty() ? '\0' : '\1', [] {});
  if (!attempt.failure.empty()) objects::fail(MPI_ERR_OTHER, attempt.failure.c_str());
  if (const auto failed = std::ranges::find(failures, 1); failed != failures.end())
    objects::fail(MPI_ERR_OTHER, "rank ", failed - failures.begin(), " could not make its handle; see its error");
}

/// A part that is neither empty nor mapped is left for a queue.
std::vector<mpix::Part> KernelWindow::map_parts(cuda::Device& device, bool maps_peers) {
  rma::Window& protocol = window_.protocol();
  const auto host_of = [&](int rank) { return process_.job->directory.locality(protocol.peers[rank]).host; };
  std::vector<mpix::Part> parts(protocol.peers.size());
  std::vector<int> on_host;
  // The parts that are in host memory lie in one mapping, and may share pages.
  datatype::Range hull;
  for (int rank = 0; rank < std::ssize(parts); ++rank) {
    parts[rank].size = protocol.card_of(rank).memory.length;
    if (parts[rank].size == 0 || host_of(rank) != host_of(protocol.rank) || (rank != protocol.rank && !maps_peers))
      continue;
    const rma::Target& target = protocol.target(rank);
    if (!target.is_mapped) continue;
    if (target.mapped_kind == datatype::MemoryKind::host) {
      hull = hull_of(hull, target.memory);
      on_host.push_back(rank);
    } else if (&cuda::memory().device_of(target.memory.address) == &device) {
      parts[rank].mapped = reinterpret_cast<char*>(target.memory.address);
    }
  }
  host_memory_ = cuda::map_host_memory(device, hull);
  for (const int rank : on_host)
    parts[rank].mapped = host_memory_.as<char>() + (protocol.target(rank).memory.address - hull.address);
  return parts;
}

void KernelWindow::describe_to_kernels(cuda::Device& device, KernelWindowOptions options) {
  const cuda::Memory::Use in_use(device);
  rma::Window& protocol = window_.protocol();
  std::vector<mpix::Part> parts = map_parts(device, options.maps_peers);
  const auto needs_queue = [](const mpix::Part& part) { return part.size > 0 && !part.mapped; };
  const std::size_t most_queues = std::ranges::count_if(parts, needs_queue),
                    ring_size = cuda::WorkQueue::memory_for(options.depth);

  // One block holds the state, the parts and the queues.
  const std::size_t queues_at = sizeof(MPIX_Kernel_win_state) + std::span(parts).size_bytes();
  state_ = device.allocate(queues_at + (most_queues + 1) * sizeof(mpix::Queue));
  std::vector<mpix::Queue> queues;
  const auto next_queue = [&] {
    return state_.buffer.slice(queues_at + std::span(queues).size_bytes(), sizeof(mpix::Queue));
  };
  for (int rank = 0; rank < std::ssize(parts); ++rank) {
    if (!needs_queue(parts[rank])) continue;
    parts[rank].queue = reinterpret_cast<mpix::Queue*>(next_queue().base());
    if (adapter_ && adapter_->queues.contains(rank)) {
      adapter_states_[rank] = next_queue();
      queues.push_back(adapter_->queues[rank]);
      continue;
    }
    if (served_.empty()) rings_ = device.allocate_pinned(most_queues * ring_size);
    const rma::Operator& add = *process_.job->operators.find(MPI_UINT64_T, MPI_SUM);
    queues.push_back(
        served_
            .emplace_back(protocol, rank, own_, add, rings_.as<std::byte>() + served_.size() * ring_size, options.depth)
            .description());
  }
  MPIX_Kernel_win_state state{parts[protocol.rank].mapped, own_.size(), static_cast<int>(parts.size()),
                              reinterpret_cast<mpix::Part*>(handle() + 1), nullptr};
  if (own_.is_on_device() && most_queues > 0 && needs_rdma_flush(process_, device)) {
    state.flushes = reinterpret_cast<mpix::Queue*>(next_queue().base());
    queues.push_back(flushes_.emplace(device).description());
  }
  state_.buffer.unpack(0, std::as_bytes(std::span(&state, 1)));
  state_.buffer.unpack(sizeof state, std::as_bytes(std::span(parts)));
  state_.buffer.unpack(queues_at, std::as_bytes(std::span(queues)));
}

void KernelWindow::close() {
  process_.progress.wait_until([&] {
    serve();
    return !wants_service();
  });
  // A kernel may have ended without a flush.
  for (const auto& [rank, state] : adapter_states_) {
    mpix::Queue queue{};
    state.pack(0, std::as_writable_bytes(std::span(&queue, 1)));
    while (!adapter_->has_completed(rank, queue.published)) process_.progress.step(/*may_call_the_program=*/false);
  }
  drain(process_, window_.communicator());
  abandon();
}

void KernelWindow::abandon() const {
  if (handle()) Proxy::of(process_).remove(handle());
}

bool KernelWindow::wants_service() const {
  return std::ranges::any_of(served_, &ServedQueue::is_busy) || (flushes_ && flushes_->is_busy());
}

void KernelWindow::serve() {
  for (ServedQueue& queue : served_) queue.serve();
  if (flushes_) flushes_->serve();
}

}  // namespace verbatim::runtime
