#include "lib/runtime/creation.hpp"

#include <algorithm>
#include <numeric>

#include "lib/objects/error.hpp"

namespace verbatim::runtime {
namespace {

using namespace objects;
using collectives::Blocks;
using collectives::Schedule;
using datatype::Buffer;

template <class T>
Buffer bytes_of(std::span<T> values) {
  return {values.data(), values.size_bytes()};
}

NewCommunicator offspring_of(Process& process, const Communicator& parent) {
  NewCommunicator child = make<Communicator>(process.contexts, process.contexts.take());
  child->errhandler = parent.errhandler;
  return child;
}

void gather_ballots(Schedule& schedule, const Team& team, const Ballot& own, std::span<Ballot> all) {
  all[team.rank] = own;
  collectives::allgather(schedule, team, std::nullopt, Blocks::packed(bytes_of(all), sizeof own));
}

/// Every rank's ballot: this side's, then the other's. The schedule fills them in.
std::vector<Ballot> hold_election(Schedule& schedule, Communicator& parent, const Ballot& own) {
  std::vector<Ballot> ballots(parent.size() + (parent.is_inter() ? parent.targets(Space::collective).size() : 0));
  const std::span all(ballots);
  schedule.set_tag(parent.next_collective_tag());
  gather_ballots(schedule, parent.locals(), own, all.first(parent.size()));
  if (parent.is_inter()) {
    swap_and_broadcast(schedule, sides_of(parent), bytes_of(all.first(parent.size())),
                       bytes_of(all.subspan(parent.size())));
  }
  return ballots;
}

[[noreturn]] void fail_out_of_contexts() {
  fail(MPI_ERR_OTHER, "a rank already has ", ContextNumbers::most_in_use,
       " communicators, which is the limit; release some with MPI_Comm_free");
}

/// All ranks see the same ballots, so all fail together.
void check_contexts(std::span<const Ballot> ballots) {
  const auto ran_out = [](const Ballot& ballot) {
    return ballot.colour != MPI_UNDEFINED && ballot.context == ContextNumber::none;
  };
  if (std::ranges::any_of(ballots, ran_out)) fail_out_of_contexts();
}

std::vector<Ballot> elect(Process& process, Communicator& parent, const Ballot& own) {
  const BorrowedSchedule schedule(process);
  std::vector<Ballot> ballots = hold_election(*schedule, parent, own);
  run_to_the_end(process, *schedule);
  check_contexts(ballots);
  return ballots;
}

/// The members of one colour, by key and then by their old rank.
std::vector<Member> members_of(int colour, const Team& team, std::span<const Ballot> ballots) {
  std::vector<int> ranks;
  for (int rank = 0; rank < team.size(); ++rank) {
    if (ballots[rank].colour == colour) ranks.push_back(rank);
  }
  std::ranges::sort(ranks, {}, [&](int rank) { return std::pair(ballots[rank].key, rank); });
  std::vector<Member> members(ranks.size());
  std::ranges::transform(ranks, members.begin(),
                         [&](int rank) { return Member{team.members[rank].peer, ballots[rank].context}; });
  return members;
}

std::vector<Member> remote_members_of(int colour, const Communicator& parent, std::span<const Ballot> ballots) {
  if (!parent.is_inter()) return {};
  return members_of(colour, parent.targets(Space::collective), ballots.subspan(parent.size()));
}

void populate(Process& process, Communicator& child, std::vector<Member> local, std::vector<Member> remote = {}) {
  const auto rank = std::ranges::find(local, PeerId{process.launcher->rank()}, &Member::peer) - local.begin();
  child.set_members(std::move(local), static_cast<int>(rank), std::move(remote));
}

}  // namespace

NewCommunicator split(Process& process, Communicator& parent, int colour, int key) {
  NewCommunicator child = offspring_of(process, parent);
  const std::vector<Ballot> ballots = elect(process, parent, {child->context(), colour, key});
  if (colour == MPI_UNDEFINED) return {};
  std::vector<Member> remote = remote_members_of(colour, parent, ballots);
  if (parent.is_inter() && remote.empty()) return {};
  populate(process, *child, members_of(colour, parent.locals(), ballots), std::move(remote));
  return child;
}

NewCommunicator create_among(Process& process, Communicator& parent, const Group& group, int tag) {
  std::vector<Member> founders;
  founders.reserve(group.size());
  for (const PeerId peer : group.peers())
    founders.push_back(parent.locals().members[parent.local_group().rank_of(peer)]);
  const Team team{founders, group.rank_of(PeerId{process.launcher->rank()}), parent.context(), Space::creation};

  NewCommunicator child = offspring_of(process, parent);
  std::vector<Ballot> ballots(founders.size());
  const BorrowedSchedule schedule(process);
  schedule->set_tag(tag);
  gather_ballots(*schedule, team, {child->context()}, ballots);
  run_to_the_end(process, *schedule);
  check_contexts(ballots);
  populate(process, *child, members_of(0, team, ballots));
  return child;
}

NewCommunicator join_sides(Process& process, Communicator& local, int local_leader, Communicator* bridge,
                           int remote_leader, int tag) {
  NewCommunicator child = offspring_of(process, local);
  // A lack of contexts is checked only once the other side knows of it too.
  std::vector<Member> members =
      members_of(MPI_UNDEFINED, local.locals(), elect(process, local, {child->context(), MPI_UNDEFINED}));

  const auto swap_with_other_side = [&](const Buffer& ours, const Buffer& theirs) {
    const BorrowedSchedule schedule(process);
    schedule->set_tag(tag);
    if (local.rank() == local_leader) {
      schedule->exchange(bridge->targets(Space::bridging), remote_leader, ours, remote_leader, theirs);
    }
    schedule->set_tag(local.next_collective_tag());
    collectives::broadcast(*schedule, local.locals(), theirs, local_leader);
    run_to_the_end(process, *schedule);
  };
  const std::uint64_t own_size = members.size();
  std::uint64_t remote_size = 0;
  swap_with_other_side({&own_size, sizeof own_size}, {&remote_size, sizeof remote_size});
  std::vector<Member> remote(remote_size);
  swap_with_other_side(bytes_of(std::span(members)), bytes_of(std::span(remote)));

  for (const auto* side : {&members, &remote}) {
    if (std::ranges::count(*side, ContextNumber::none, &Member::context) > 0) fail_out_of_contexts();
  }
  if (std::ranges::any_of(remote, [&](const Member& member) { return local.local_group().contains(member.peer); })) {
    fail(MPI_ERR_COMM, "the two sides have a rank in common; an intercommunicator joins disjoint groups");
  }
  populate(process, *child, std::move(members), std::move(remote));
  return child;
}

NewCommunicator merge_sides(Process& process, Communicator& intercommunicator, bool high) {
  NewCommunicator child = offspring_of(process, intercommunicator);
  const std::vector<Ballot> ballots = elect(process, intercommunicator, {child->context(), 0, high});
  std::vector<Member> first = members_of(0, intercommunicator.locals(), ballots);
  std::vector<Member> second = remote_members_of(0, intercommunicator, ballots);
  // If both sides ask for the same place, their leaders' ranks in the job decide.
  if (std::pair(ballots.back().key, second.front().peer) < std::pair(ballots.front().key, first.front().peer)) {
    std::swap(first, second);
  }
  first.insert(first.end(), second.begin(), second.end());
  populate(process, *child, std::move(first));
  return child;
}

Topology distribute_edges(Process& process, Communicator& parent, std::span<const Edge> edges, bool is_weighted) {
  const auto exchange = [&](const Blocks& outgoing, const Blocks& incoming) {
    const BorrowedSchedule schedule(process);
    schedule->set_tag(parent.next_collective_tag());
    collectives::alltoall(*schedule, parent.locals(), outgoing, incoming, hosts_of(process, parent));
    run_to_the_end(process, *schedule);
  };
  std::vector<std::vector<Edge>> outgoing(parent.size());
  for (const Edge& edge : edges) {
    outgoing[edge.source].push_back(edge);
    if (edge.destination != edge.source) outgoing[edge.destination].push_back(edge);
  }
  std::vector<std::uint64_t> sent(parent.size()), received(parent.size());
  std::ranges::transform(outgoing, sent.begin(), &std::vector<Edge>::size);
  exchange(Blocks::packed(bytes_of(std::span(sent)), sizeof sent[0]),
           Blocks::packed(bytes_of(std::span(received)), sizeof sent[0]));

  std::vector<Edge> own(std::reduce(received.begin(), received.end()));
  std::vector<Buffer> to_rank, from_rank;
  std::size_t first = 0;
  for (int rank = 0; rank < parent.size(); first += received[rank++]) {
    to_rank.push_back(bytes_of(std::span(outgoing[rank])));
    from_rank.push_back(bytes_of(std::span(own).subspan(first, received[rank])));
  }
  exchange(Blocks(to_rank), Blocks(from_rank));

  Topology topology;
  DistributedGraph& graph = topology.shape.emplace<DistributedGraph>();
  graph.is_weighted = is_weighted;
  for (const Edge& edge : own) {
    if (edge.destination == parent.rank()) {
      topology.sources.push_back(edge.source);
      graph.source_weights.push_back(edge.weight);
    }
    if (edge.source == parent.rank()) {
      topology.destinations.push_back(edge.destination);
      graph.destination_weights.push_back(edge.weight);
    }
  }
  return topology;
}

Duplication::Duplication(Process& process, Communicator& original)
    : CollectiveTask(process), copy(offspring_of(process, original)) {
  communicator = original;
  copy->topology = original.topology;
  process.handles.lend(*copy);
  original.attributes.copy_to(original, *copy, copy->attributes);

  ballots_ = hold_election(*schedule, original, {copy->context()});
  schedule->wait();
  schedule->call([this, &process] {
    populate(process, *copy, members_of(0, communicator->locals(), ballots_),
             remote_members_of(0, *communicator, ballots_));
  });
}

void Duplication::report(MPI_Status* status) {
  fill(status, no_message);
  check_contexts(ballots_);
}

}  // namespace verbatim::runtime
