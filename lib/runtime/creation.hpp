// Makes communicators. Each rank picks its own context, and one allgather tells the others.
#pragma once

#include "lib/objects/communicator.hpp"
#include "lib/runtime/collective.hpp"

namespace verbatim::runtime {

using NewCommunicator = objects::Ref<objects::Communicator>;

/// Null for the colour `MPI_UNDEFINED`, or if no rank of an intercommunicator's other side has this colour.
NewCommunicator split(Process& process, objects::Communicator& parent, int colour, int key);
/// Only the members of the group call this.
NewCommunicator create_among(Process& process, objects::Communicator& parent, const objects::Group& group, int tag);

/// `bridge` and `remote_leader` matter only at the local leader.
NewCommunicator join_sides(Process& process, objects::Communicator& local, int local_leader,
                           objects::Communicator* bridge, int remote_leader, int tag);
NewCommunicator merge_sides(Process& process, objects::Communicator& intercommunicator, bool high);

struct Edge {
  int source = 0;
  int destination = 0;
  int weight = 0;
};

/// Sends each edge to its two ends, and returns this rank's part of the graph.
objects::Topology distribute_edges(Process& process, objects::Communicator& parent, std::span<const Edge> edges,
                                   bool is_weighted);

/// What each rank tells the others of a communicator that they are making.
struct Vote {
  objects::ContextNumber context;
  int colour = 0;
  int key = 0;
};

/// Duplicates a communicator. The copy has its handle, attributes and topology at once, and its members when done.
class Duplication final : public CollectiveTask {
 public:
  Duplication(Process& process, objects::Communicator& original);
  void report(MPI_Status* status) override;

  NewCommunicator copy;

 private:
  std::vector<Vote> votes_;
};

}  // namespace verbatim::runtime
