// What a strict adapter would know about the objects that exist.
#pragma once

#include <infiniband/verbs.h>

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace verbatim::tests::check {

bool poses_as(const std::string& word);
/// Ends the process with the complaint unless the rule holds.
void require(bool rule, const char* complaint);

/// The pose's table of partition keys. Empty if it has the real one.
std::vector<std::uint16_t> posed_partition_keys();

class Model {
 public:
  /// Cuts the real limits down to the pose's, and remembers them.
  void pose(ibv_device_attr& device);
  void pose(ibv_port_attr& port);

  bool has_room_for(ibv_qp_type type) const;

  void add(const ibv_mr* region, unsigned access) { regions_[region->lkey] = {region, access}; }
  void remove(const ibv_mr* region);
  void add(const ibv_cq* queue, int capacity);
  void add(const ibv_srq* queue, const ibv_srq_attr& size);
  void add(const ibv_qp* queue_pair, const ibv_qp_cap& size);
  void remove(const ibv_qp* queue_pair) { queue_pairs_.erase(queue_pair->qp_num); }
  void modify(const ibv_qp* queue_pair, const ibv_qp_attr& attributes, int mask);

  void post(const ibv_qp* queue_pair, const ibv_send_wr& request);
  void post(const ibv_qp* queue_pair, const ibv_recv_wr& request);
  void post(const ibv_srq* queue, const ibv_recv_wr& request);
  void complete(const ibv_wc& completion);

  std::optional<unsigned> access_at(std::uintptr_t address) const;
  int traffic_class() const { return traffic_class_; }

 private:
  struct Region {
    const ibv_mr* region;
    unsigned access;
  };

  struct Request {
    bool is_signalled;
    std::vector<std::uint32_t> keys;
  };

  struct ReceiveQueue {
    std::uint32_t capacity = 0;
    std::uint32_t posted = 0;
  };

  struct QueuePair {
    const ibv_qp* real;
    ibv_qp_cap size;
    ReceiveQueue receives;
    std::deque<Request> sends;
    int reads_allowed = 0;
    std::uint32_t destination = 0;
  };

  void check_entry(const ibv_sge& entry, unsigned access) const;
  void post(ReceiveQueue& queue, const ibv_recv_wr& request) const;
  void check_capacity(const ibv_cq* queue) const;

  ibv_device_attr device_{};
  std::uint32_t max_message_ = 0;
  int traffic_class_ = -1;
  std::map<std::uint32_t, Region> regions_;
  std::map<const ibv_cq*, std::size_t> completion_capacities_;
  std::map<const ibv_srq*, ReceiveQueue> shared_queues_;
  std::map<std::uint32_t, QueuePair> queue_pairs_;
};

}  // namespace verbatim::tests::check
