#include "lib/transport/verbs/queue_pairs.hpp"

#include <algorithm>

#include "lib/transport/verbs/faults.hpp"
#include "lib/transport/verbs/wire.hpp"

namespace verbatim::transport::verbs {
namespace {

/// Queue pair numbers come round again, so a new connection must not start counting where an old one did.
std::uint32_t first_packet_number(const Address& sender, std::uint32_t generation) {
  return (sender.secret + std::uint64_t{generation} * 0x9e3779) & 0xffffffU;
}

}  // namespace

QueuePairFactory::QueuePairFactory(const Device& device, ibv_cq* completions, ibv_srq* receives)
    : device_(device), completions_(completions), receives_(receives) {
  // No query gives the inline limit, and max_sge may be more than a reliable queue pair can have. An adapter refuses
  // what is too much, and reports what it grants.
  for (gather_entries_ = device.limits().gather_entries; gather_entries_ > 0; gather_entries_ /= 2) {
    for (const std::uint32_t size : {std::uint32_t{ring_slot_size}, 128U, 64U, 32U, 0U}) {
      inline_request_ = size;
      ibv_qp_init_attr attributes = wanted();
      if (const Owned<ibv_qp> trial{ibv_create_qp(device.domain(), &attributes)}) {
        inline_bytes_ = std::min<std::size_t>(attributes.cap.max_inline_data, ring_slot_size) / 8 * 8;
        return;
      }
    }
  }
  device.fail("ibv_create_qp", errno);
}

ibv_qp_init_attr QueuePairFactory::wanted() const {
  ibv_qp_init_attr attributes{};
  attributes.qp_type = IBV_QPT_RC;
  attributes.send_cq = attributes.recv_cq = completions_;
  attributes.srq = receives_;
  attributes.cap.max_send_wr = device_.limits().send_depth;
  attributes.cap.max_send_sge = gather_entries_;
  attributes.cap.max_inline_data = inline_request_;
  return attributes;
}

Owned<ibv_qp> QueuePairFactory::create(Address* peer) const {
  ibv_qp_init_attr creation = wanted();
  creation.qp_context = peer;
  auto queue_pair =
      device_.own("ibv_create_qp", device_.with_room([&] { return ibv_create_qp(device_.domain(), &creation); }));
  ibv_qp_attr attributes{};
  attributes.qp_access_flags = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE;
  if (device_.limits().has_atomics) attributes.qp_access_flags |= IBV_ACCESS_REMOTE_ATOMIC;
  device_.initialize(queue_pair.get(), attributes, IBV_QP_ACCESS_FLAGS);
  return queue_pair;
}

bool QueuePairFactory::connect(ibv_qp* queue_pair, const Address& self, const Address& peer,
                               std::uint32_t peer_queue_pair, std::uint32_t generation) const {
  ibv_qp_attr receiving{};
  receiving.qp_state = IBV_QPS_RTR;
  receiving.ah_attr = path_to(peer, device_.endpoint(), device_.settings());
  receiving.path_mtu = static_cast<ibv_mtu>(std::min(self.mtu, peer.mtu));
  receiving.dest_qp_num = peer_queue_pair;
  receiving.rq_psn = first_packet_number(peer, generation);
  receiving.max_dest_rd_atomic = self.reads_served;
  receiving.min_rnr_timer = 12;  // 0.64 ms
  const int error = ibv_modify_qp(queue_pair, &receiving,
                                  IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                                      IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
  // On RoCE this looks up the peer's Ethernet address, which can time out and then succeed. While a link is down, its
  // routes and GIDs may be gone too.
  if (means_unreachable(error) || (error != 0 && device_.is_port_down())) return false;
  device_.check("ibv_modify_qp", error);

  ibv_qp_attr sending{};
  sending.qp_state = IBV_QPS_RTS;
  sending.sq_psn = first_packet_number(self, generation);
  sending.timeout = device_.settings().timeout;
  sending.retry_cnt = device_.settings().retries;
  sending.rnr_retry = 7;  // For ever: a peer whose shared queue is full may be computing, for any length of time.
  sending.max_rd_atomic = std::min(device_.limits().reads_started, peer.reads_served);
  device_.check("ibv_modify_qp", ibv_modify_qp(queue_pair, &sending,
                                               IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
                                                   IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC));
  return true;
}

}  // namespace verbatim::transport::verbs
