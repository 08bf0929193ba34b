#include "lib/runtime/gpu/adapter_queues.hpp"

#include <infiniband/mlx5dv.h>

#include "lib/cuda/host_mapping.hpp"
#include "lib/cuda/memory.hpp"
#include "lib/runtime/window_memory.hpp"
#include "lib/transport/verbs/direct_queues.hpp"

namespace verbatim::runtime {

using transport::verbs::DirectQueues;
using transport::verbs::VerbsTransport;

AdapterQueues::AdapterQueues(Process& process, Window& window, const datatype::Buffer& own, cuda::Device* device,
                             std::uint32_t depth, Attempts& attempt) {
  const rma::Window& protocol = window.protocol();
  objects::Communicator& communicator = window.communicator();
  std::vector<DirectQueues::Greeting> greetings(communicator.size());
  attempt([&] {
    for (int rank = 0; rank < communicator.size(); ++rank) {
      if (rank == protocol.rank) continue;
      protocols::Transport& transport = process.job->fabric.transport_for(protocol.peers[rank]);
      auto* verbs = dynamic_cast<VerbsTransport*>(&transport);
      if (!verbs && transport.costs().shares_devices) continue;
      if (!verbs) throw std::runtime_error("VERBATIM_CUDA_QUEUES is adapter, but the job does not use verbs");
      if (!adapter_) adapter_ = std::make_unique<DirectQueues>(*verbs, own.footprint(), own.kind());
      greetings[rank] = adapter_->open(protocol.peers[rank], depth);
    }
  });

  const BorrowedSchedule schedule(process);
  schedule->set_tag(communicator.next_collective_tag());
  constexpr std::size_t size = sizeof(DirectQueues::Greeting);
  collectives::alltoall(*schedule, team_without_board(process, communicator), std::nullopt,
                        collectives::Blocks::packed({greetings.data(), greetings.size() * size}, size));
  run_to_the_end(process, *schedule);

  attempt([&] {
    for (int rank = 0; rank < communicator.size(); ++rank) {
      const DirectQueues::Greeting& theirs = greetings[rank];
      if (theirs.queue_pair == 0) continue;
      const DirectQueues::Rings rings = adapter_->connect(protocol.peers[rank], theirs);
      if (!device) continue;
      const cuda::Memory::Use in_use(*device);
      const auto map = [&]<class T>(T*& field, datatype::Range range, bool is_io = false) {
        const cuda::Block block = cuda::map_host_memory(*device, range, is_io);
        mappings_.push_back(block.owner);
        field = block.as<T>();
      };
      mpix::Queue& queue = queues[rank];
      queue.number = rings.number;
      queue.request_count = rings.request_count;
      queue.completion_count = rings.completion_count;
      queue.local_key = adapter_->local_key();
      queue.local_base = own.base();
      queue.remote_key = theirs.key;
      queue.remote_base = theirs.address;
      queue.spare_key = adapter_->spare_key();
      queue.spare_word = adapter_->spare_word();
      completions_[rank] = rings.completions;
      map(queue.requests, rings.requests);
      map(queue.completions, rings.completions);
      map(queue.request_record, rings.request_record);
      map(queue.completion_record, rings.completion_record);
      map(queue.doorbell, rings.doorbell, /*is_io=*/true);
    }
  });
}

AdapterQueues::~AdapterQueues() = default;

bool AdapterQueues::has_completed(int rank, std::uint64_t requests) const {
  if (requests == 0) return true;
  const std::uint64_t last = requests - 1, count = queues.at(rank).completion_count;
  auto* entries = reinterpret_cast<mlx5_cqe64*>(completions_.at(rank).address);
  const unsigned state = std::atomic_ref(entries[last % count].op_own).load(std::memory_order_acquire);
  return state >> 4 != MLX5_CQE_INVALID && (state & MLX5_CQE_OWNER_MASK) == last / count % 2;
}

}  // namespace verbatim::runtime
