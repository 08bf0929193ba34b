// A layer between Verbatim and libibverbs, for tests. It ends the process at anything that an adapter would refuse and
// Soft-RoCE forgives, and at exit if an object was leaked. Preload it, or link it ahead of libibverbs.
//
// VERBS_CHECK_POSE holds any of these words, between commas:
//   one-entry        one gather entry in a request
//   no-inline        no inline data
//   small-requests   refuses a queue pair with over 6 entries or 64 inline bytes, though max_sge is higher
//   small-messages   a max_msg_sz of 4,096
//   shallow          queues of a few entries, and one read in flight
//   few-queue-pairs  a max_qp that leaves each of 16 ranks 4 reliable queue pairs, and refuses a fifth
//   lost-datagrams   loses one datagram in five
//   ordered          promises that the bytes of a write land in order
//   no-userfaultfd   forbids that system call, as a container may
//   limited-first    the first partition key has limited membership, and the second is 0x8001
//   other-partition  the only partition key is 0x8002
#pragma once

#include <map>
#include <optional>
#include <string>

#pragma GCC visibility push(default)
namespace verbatim::tests::check {

/// What becomes of the port once the call has failed. No event tells of it, and the first query is too early to see it.
enum class Port { stays_up, goes_down };

/// Makes only the `nth` use of the call from now fail, and starts counting calls afresh.
void fail_once(const std::string& call, int nth, Port port = Port::stays_up);
/// How often each call that can fail has been used.
std::map<std::string, int> call_counts();
int live_objects();
/// The access flags of a region that holds the address, or nothing if it is not registered.
std::optional<unsigned> access_at(const void* address);
/// That of the connection that was made last.
int traffic_class();

}  // namespace verbatim::tests::check
#pragma GCC visibility pop
