#include "lib/runtime/creation.hpp"

#include <algorithm>
#include <numeric>

#include "lib/objects/error.hpp"
#include "lib/runtime/teams.hpp"

namespace verbatim::runtime {
namespace {

using namespace objects;
using collectives::Blocks;
using collectives::Schedule;
using datatype::Buffer;

struct Member {
  PeerId peer;
  ContextNumber context;
};

template <class T>
Buffer bytes_of(std::span<T> values) {
  return {values.data(), values.size_bytes()};
}

NewCommunicator offspring_of(Process& process, const Communicator& parent) {
  NewCommunicator child = make<Communicator>(process.contexts, process.contexts.take());
  child->errhandler = parent.errhandler;
  child->session = parent.session;
  return child;
}

void gather_votes(Schedule& schedule, const collectives::Team& team, const Vote& own, std::span<Vote> all) {
  all[team.rank] = own;
  collectives::allgather(schedule, team, std::nullopt, Blocks::packed(bytes_of(all), sizeof own));
}

/// Every rank's vote: this side's, then the other's. The schedule fills them in.
std::vector<Vote> schedule_vote(Process& process, Schedule& schedule, Communicator& parent, const Vote& own) {
  std::vector<Vote> votes(parent.size() + (parent.is_inter() ? parent.targets(Space::collective).size() : 0));
  const std::span all(votes);
  schedule.set_tag(parent.next_collective_tag());
  gather_votes(schedule, team_without_board(process, parent), own, all.first(parent.size()));
  if (parent.is_inter()) {
    swap_and_broadcast(schedule, sides_of(parent), bytes_of(all.first(parent.size())),
                       bytes_of(all.subspan(parent.size())));
  }
  return votes;
}

[[noreturn]] void fail_out_of_contexts() {
  fail(MPI_ERR_OTHER, "a rank already has ", ContextNumbers::most_in_use,
       " communicators, which is the limit; release some with MPI_Comm_free");
}

/// All ranks see the same votes, so all fail together.
void check_contexts(std::span<const Vote> votes) {
  const auto ran_out = [](const Vote& vote) {
    return vote.colour != MPI_UNDEFINED && vote.context == ContextNumber::none;
  };
  if (std::ranges::any_of(votes, ran_out)) fail_out_of_contexts();
}

std::vector<Vote> take_votes(Process& process, Communicator& parent, const Vote& own) {
  const BorrowedSchedule schedule(process);
  std::vector<Vote> votes = schedule_vote(process, *schedule, parent, own);
  run_to_the_end(process, *schedule);
  check_contexts(votes);
  return votes;
}

/// The members of one colour, by key and then by their old rank.
std::vector<Member> members_of(int colour, const Team& team, std::span<const Vote> votes) {
  std::vector<int> ranks;
  for (int rank = 0; rank < team.size(); ++rank) {
    if (votes[rank].colour == colour) ranks.push_back(rank);
  }
  std::ranges::sort(ranks, {}, [&](int rank) { return std::pair(votes[rank].key, rank); });
  std::vector<Member> members(ranks.size());
  std::ranges::transform(ranks, members.begin(),
                         [&](int rank) { return Member{team.peers[rank], votes[rank].context}; });
  return members;
}

std::vector<Member> remote_members_of(int colour, const Communicator& parent, std::span<const Vote> votes) {
  if (!parent.is_inter()) return {};
  return members_of(colour, parent.targets(Space::collective), votes.subspan(parent.size()));
}

Members table_of(Process& process, const std::vector<Member>& members) {
  if (members.empty()) return {};
  std::vector<PeerId> peers(members.size());
  std::vector<ContextNumber> contexts(members.size());
  std::ranges::transform(members, peers.begin(), &Member::peer);
  std::ranges::transform(members, contexts.begin(), &Member::context);
  process.contexts.catch_up_with(std::ranges::max(contexts));
  return {std::move(peers), std::move(contexts)};
}

void populate(Process& process, Communicator& child, const std::vector<Member>& local,
              const std::vector<Member>& remote = {}) {
  const auto rank = std::ranges::find(local, PeerId{process.launcher->rank()}, &Member::peer) - local.begin();
  child.set_members(table_of(process, local), static_cast<int>(rank), table_of(process, remote));
}

/// The same processes, with the contexts that they have voted for.
Members duplicate(Process& process, const Members& members, std::span<const Vote> votes) {
  if (votes.empty()) return {};
  std::vector<ContextNumber> contexts(votes.size());
  std::ranges::transform(votes, contexts.begin(), &Vote::context);
  const ContextNumber highest = std::ranges::max(contexts);
  if (highest != ContextNumber::none) process.contexts.catch_up_with(highest);
  return {members.table(), std::move(contexts)};
}

}  // namespace

NewCommunicator split(Process& process, Communicator& parent, int colour, int key) {
  NewCommunicator child = offspring_of(process, parent);
  const std::vector<Vote> votes = take_votes(process, parent, {child->context(), colour, key});
  if (colour == MPI_UNDEFINED) return {};
  const std::vector<Member> remote = remote_members_of(colour, parent, votes);
  if (parent.is_inter() && remote.empty()) return {};
  populate(process, *child, members_of(colour, parent.locals(), votes), remote);
  return child;
}

NewCommunicator create_among(Process& process, Communicator& parent, const Group& group, int tag) {
  std::vector<int> ranks;
  ranks.reserve(group.size());
  for (const PeerId peer : group.peers()) ranks.push_back(parent.local_group().rank_of(peer));
  const Members founders = Members::chosen(parent.locals(), ranks);
  const Team team = founders.team(group.rank_of(PeerId{process.launcher->rank()}), parent.context(), Space::creation);

  NewCommunicator child = offspring_of(process, parent);
  std::vector<Vote> votes(founders.size());
  const BorrowedSchedule schedule(process);
  schedule->set_tag(tag);
  gather_votes(*schedule, team, {child->context()}, votes);
  run_to_the_end(process, *schedule);
  check_contexts(votes);
  populate(process, *child, members_of(0, team, votes));
  return child;
}

NewCommunicator join_sides(Process& process, Communicator& local, int local_leader, Communicator* bridge,
                           int remote_leader, int tag) {
  NewCommunicator child = offspring_of(process, local);
  // A lack of contexts is checked only once the other side knows of it too.
  std::vector<Member> members =
      members_of(MPI_UNDEFINED, local.locals(), take_votes(process, local, {child->context(), MPI_UNDEFINED}));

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
  populate(process, *child, members, remote);
  return child;
}

NewCommunicator merge_sides(Process& process, Communicator& intercommunicator, bool high) {
  NewCommunicator child = offspring_of(process, intercommunicator);
  const std::vector<Vote> votes = take_votes(process, intercommunicator, {child->context(), 0, high});
  std::vector<Member> first = members_of(0, intercommunicator.locals(), votes);
  std::vector<Member> second = remote_members_of(0, intercommunicator, votes);
  // If both sides ask for the same place, their leaders' ranks in the job decide.
  if (std::pair(votes.back().key, second.front().peer) < std::pair(votes.front().key, first.front().peer)) {
    std::swap(first, second);
  }
  first.insert(first.end(), second.begin(), second.end());
  populate(process, *child, first);
  return child;
}

Topology distribute_edges(Process& process, Communicator& parent, std::span<const Edge> edges, bool is_weighted) {
  const auto exchange = [&](const Blocks& outgoing, const Blocks& incoming) {
    const BorrowedSchedule schedule(process);
    schedule->set_tag(parent.next_collective_tag());
    collectives::alltoall(*schedule, team_without_board(process, parent), outgoing, incoming);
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

  votes_ = schedule_vote(process, *schedule, original, {copy->context()});
  schedule->wait();
  schedule->call(0, [this, &process] {
    const auto votes = std::span(votes_);
    copy->set_members(duplicate(process, communicator->local_members(), votes.first(communicator->size())),
                      communicator->rank(),
                      duplicate(process, communicator->remote_members(), votes.subspan(communicator->size())));
  });
}

void Duplication::report(MPI_Status* status) {
  fill(status, no_message);
  check_contexts(votes_);
}

}  // namespace verbatim::runtime
