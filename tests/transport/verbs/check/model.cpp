#include "tests/transport/verbs/check/model.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <span>
#include <utility>

namespace verbatim::tests::check {

bool poses_as(const std::string& word) {
  const char* pose = std::getenv("VERBS_CHECK_POSE");
  return pose != nullptr && (',' + std::string(pose) + ',').find(',' + word + ',') != std::string::npos;
}

void require(bool rule, const char* complaint) {
  if (rule) return;
  std::fprintf(stderr, "verbs check: %s\n", complaint);
  std::abort();
}

std::vector<std::uint16_t> posed_partition_keys() {
  if (poses_as("limited-first")) return {0x7fff, 0x8001, 0};
  if (poses_as("other-partition")) return {0x8002};
  return {};
}

void Model::pose(ibv_device_attr& device) {
  // Like mlx5, every pose scatters a read over fewer entries than it gathers for a write, if it can.
  device.max_sge_rd = std::min(device.max_sge_rd, 13);
  if (poses_as("one-entry")) device.max_sge = device.max_sge_rd = device.max_srq_sge = 1;
  if (poses_as("shallow")) {
    device.max_qp_wr = 4;
    device.max_srq_wr = 8;
    device.max_cqe = 16;
    device.max_qp_rd_atom = device.max_qp_init_rd_atom = 1;
  }
  if (poses_as("few-queue-pairs")) device.max_qp = 112;
  device_ = device;
}

void Model::pose(ibv_port_attr& port) {
  if (poses_as("small-messages")) port.max_msg_sz = 4096;
  if (const auto keys = posed_partition_keys(); !keys.empty()) port.pkey_tbl_len = keys.size();
  max_message_ = port.max_msg_sz;
}

bool Model::has_room_for(ibv_qp_type type) const {
  const auto is_reliable = [](const auto& entry) { return entry.second.real->qp_type == IBV_QPT_RC; };
  return type != IBV_QPT_RC || !poses_as("few-queue-pairs") || std::ranges::count_if(queue_pairs_, is_reliable) < 4;
}

void Model::remove(const ibv_mr* region) {
  for (const auto& [number, queue_pair] : queue_pairs_) {
    for (const Request& request : queue_pair.sends) {
      require(std::ranges::count(request.keys, region->lkey) == 0, "memory was deregistered under a request");
    }
  }
  regions_.erase(region->lkey);
}

void Model::add(const ibv_cq* queue, int capacity) {
  require(capacity > 0 && capacity <= device_.max_cqe, "a completion queue is larger than max_cqe");
  completion_capacities_[queue] = capacity;
}

void Model::add(const ibv_srq* queue, const ibv_srq_attr& size) {
  require(std::cmp_less_equal(size.max_wr, device_.max_srq_wr), "a shared queue is deeper than max_srq_wr");
  require(std::cmp_less_equal(size.max_sge, device_.max_srq_sge), "a shared queue is wider than max_srq_sge");
  shared_queues_[queue] = {size.max_wr};
}

void Model::add(const ibv_qp* queue_pair, const ibv_qp_cap& size) {
  require(std::cmp_less_equal(std::max(size.max_send_wr, size.max_recv_wr), device_.max_qp_wr),
          "a queue pair is deeper than max_qp_wr");
  require(std::cmp_less_equal(std::max(size.max_send_sge, size.max_recv_sge), device_.max_sge),
          "a queue pair is wider than max_sge");
  queue_pairs_[queue_pair->qp_num] = {queue_pair, size, {size.max_recv_wr}, {}};
}

void Model::modify(const ibv_qp* queue_pair, const ibv_qp_attr& attributes, int mask) {
  if (const auto keys = posed_partition_keys(); !keys.empty() && (mask & IBV_QP_PKEY_INDEX) != 0) {
    require(keys.at(attributes.pkey_index) > 0x8000, "a queue pair is only a limited member of its partition");
  }
  if ((mask & IBV_QP_DEST_QPN) != 0) queue_pairs_.at(queue_pair->qp_num).destination = attributes.dest_qp_num;
  if ((mask & IBV_QP_AV) != 0) traffic_class_ = attributes.ah_attr.grh.traffic_class;
  if ((mask & IBV_QP_MAX_DEST_RD_ATOMIC) != 0) {
    require(attributes.max_dest_rd_atomic <= device_.max_qp_rd_atom, "more reads are served than max_qp_rd_atom");
  }
  if ((mask & IBV_QP_MAX_QP_RD_ATOMIC) != 0) {
    require(attributes.max_rd_atomic <= std::min(device_.max_qp_init_rd_atom, device_.max_qp_rd_atom),
            "more reads may be in flight than an adapter like this starts or serves");
    queue_pairs_.at(queue_pair->qp_num).reads_allowed = attributes.max_rd_atomic;
  }
}

std::optional<unsigned> Model::access_at(std::uintptr_t address) const {
  for (const auto& [key, known] : regions_) {
    if (address - reinterpret_cast<std::uintptr_t>(known.region->addr) < known.region->length) return known.access;
  }
  return std::nullopt;
}

void Model::check_entry(const ibv_sge& entry, unsigned access) const {
  const auto found = regions_.find(entry.lkey);
  require(found != regions_.end(), "an entry has an unknown key");
  const auto start = reinterpret_cast<std::uintptr_t>(found->second.region->addr);
  require(entry.addr >= start && entry.addr + entry.length <= start + found->second.region->length,
          "an entry lies outside its region");
  require((found->second.access & access) == access, "an entry's region may not be written");
}

void Model::post(const ibv_qp* real, const ibv_send_wr& request) {
  QueuePair& queue_pair = queue_pairs_.at(real->qp_num);
  // An atomic lands in local memory, and counts as a read in flight.
  const bool is_read = request.opcode == IBV_WR_RDMA_READ || request.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD ||
                       request.opcode == IBV_WR_ATOMIC_CMP_AND_SWP;
  const bool is_inline = (request.send_flags & IBV_SEND_INLINE) != 0;
  require(real->state == IBV_QPS_RTS, "a request was posted before the queue pair was ready to send");
  require(queue_pair.sends.size() < queue_pair.size.max_send_wr, "a send queue overflowed");
  require(std::cmp_less_equal(request.num_sge, queue_pair.size.max_send_sge), "a request has too many entries");
  require(!is_read || request.num_sge <= device_.max_sge_rd, "a read has more entries than max_sge_rd");
  require(!is_read || (!is_inline && queue_pair.reads_allowed > 0), "a read is inline, or none may be in flight");
  // The target's flags are known only on a connection to ourselves. The receiver of an inline write polls its bytes.
  if (is_inline && request.opcode == IBV_WR_RDMA_WRITE && queue_pair.destination == real->qp_num) {
    require((access_at(request.wr.rdma.remote_addr).value_or(0) & IBV_ACCESS_RELAXED_ORDERING) == 0,
            "memory whose bytes are polled has relaxed ordering");
  }

  Request posted{(request.send_flags & IBV_SEND_SIGNALED) != 0, {}};
  std::size_t bytes = 0;
  for (const ibv_sge& entry : std::span(request.sg_list, request.num_sge)) {
    require(entry.length > 0, "an entry has length 0, which some adapters read as 2 GiB");
    bytes += entry.length;
    if (is_inline) continue;
    check_entry(entry, is_read ? IBV_ACCESS_LOCAL_WRITE : 0);
    posted.keys.push_back(entry.lkey);
  }
  require(bytes <= max_message_, "a request is longer than max_msg_sz");
  require(!is_inline || bytes <= queue_pair.size.max_inline_data, "a request has too much inline data");
  queue_pair.sends.push_back(std::move(posted));
  require(queue_pair.sends.size() < queue_pair.size.max_send_wr ||
              std::ranges::any_of(queue_pair.sends, &Request::is_signalled),
          "a send queue is full of unsignalled requests, and will never drain");
  if (queue_pair.sends.back().is_signalled) check_capacity(real->send_cq);
}

void Model::post(ReceiveQueue& queue, const ibv_recv_wr& request) const {
  require(++queue.posted <= queue.capacity, "a receive queue overflowed");
  for (const ibv_sge& entry : std::span(request.sg_list, request.num_sge)) check_entry(entry, IBV_ACCESS_LOCAL_WRITE);
}

void Model::post(const ibv_qp* queue_pair, const ibv_recv_wr& request) {
  post(queue_pairs_.at(queue_pair->qp_num).receives, request);
  check_capacity(queue_pair->recv_cq);
}

void Model::post(const ibv_srq* queue, const ibv_recv_wr& request) { post(shared_queues_.at(queue), request); }

/// Everything that is posted could complete before the next poll.
void Model::check_capacity(const ibv_cq* queue) const {
  std::size_t due = 0;
  std::set<const ibv_srq*> shared;
  for (const auto& [number, queue_pair] : queue_pairs_) {
    if (queue_pair.real->send_cq == queue) due += std::ranges::count_if(queue_pair.sends, &Request::is_signalled);
    if (queue_pair.real->recv_cq != queue) continue;
    due += queue_pair.receives.posted;
    if (queue_pair.real->srq != nullptr) shared.insert(queue_pair.real->srq);
  }
  for (const ibv_srq* receives : shared) due += shared_queues_.at(receives).capacity;
  require(due <= completion_capacities_.at(queue), "a completion queue could overrun");
}

void Model::complete(const ibv_wc& completion) {
  QueuePair& queue_pair = queue_pairs_.at(completion.qp_num);
  if ((completion.opcode & IBV_WC_RECV) != 0) {
    --(queue_pair.real->srq != nullptr ? shared_queues_.at(queue_pair.real->srq) : queue_pair.receives).posted;
    return;
  }
  const auto signalled = std::ranges::find_if(queue_pair.sends, &Request::is_signalled);
  require(signalled != queue_pair.sends.end(), "a request completed that was not signalled");
  queue_pair.sends.erase(queue_pair.sends.begin(), signalled + 1);
}

}  // namespace verbatim::tests::check
