#include "lib/transport/verbs/datagrams.hpp"

#include <algorithm>
#include <stdexcept>

#include "lib/transport/verbs/faults.hpp"

namespace verbatim::transport::verbs {
namespace {

/// Any number will do whose top bit, which needs privileges, is clear.
constexpr std::uint32_t queue_key = 0x56657262;

}  // namespace

Datagrams::Datagrams(const Device& device)
    : device_(device),
      depth_(device.limits().datagram_depth),
      slots_(device.allocate(2 * sizeof(Slot) * depth_, IBV_ACCESS_LOCAL_WRITE)),
      destinations_(depth_),
      completions_(device, 2 * depth_) {
  ibv_qp_init_attr creation{};
  creation.qp_type = IBV_QPT_UD;
  creation.send_cq = creation.recv_cq = completions_.get();
  creation.cap.max_send_wr = creation.cap.max_recv_wr = depth_;
  creation.cap.max_send_sge = creation.cap.max_recv_sge = 1;
  queue_pair_ = device.own("ibv_create_qp", ibv_create_qp(device.domain(), &creation));

  ibv_qp_attr attributes{};
  attributes.qkey = queue_key;
  device.initialize(queue_pair_.get(), attributes, IBV_QP_QKEY);
  for (std::size_t i = 0; i < depth_; ++i) post_receive(depth_ + i);
  attributes.qp_state = IBV_QPS_RTR;
  device.check("ibv_modify_qp", ibv_modify_qp(queue_pair_.get(), &attributes, IBV_QP_STATE));
  attributes.qp_state = IBV_QPS_RTS;
  device.check("ibv_modify_qp", ibv_modify_qp(queue_pair_.get(), &attributes, IBV_QP_STATE | IBV_QP_SQ_PSN));
  completions_.arm();
}

void Datagrams::post_receive(std::size_t index) {
  ibv_sge entry{address_of(&slot(index)), sizeof(Slot), slots_.region->lkey};
  ibv_recv_wr request{index, nullptr, &entry, 1};
  ibv_recv_wr* refused = nullptr;
  device_.check("ibv_post_recv", ibv_post_recv(queue_pair_.get(), &request, &refused));
}

bool Datagrams::has_spare_room() const {
  return std::count(destinations_.begin(), destinations_.end(), nullptr) > depth_ / 2;
}

void Datagrams::send(const Address& to, const Datagram& datagram) {
  const auto destination = std::find(destinations_.begin(), destinations_.end(), nullptr);
  if (destination == destinations_.end()) return;
  // On RoCE this looks up the peer's Ethernet address, which can time out and then succeed.
  ibv_ah_attr path = path_to(to, device_.endpoint(), device_.settings());
  destination->reset(ibv_create_ah(device_.domain(), &path));
  if (!*destination) return;

  const std::size_t index = destination - destinations_.begin();
  slot(index).datagram = datagram;
  slot(index).datagram.secret = to.secret;
  ibv_sge entry{address_of(&slot(index).datagram), sizeof datagram, slots_.region->lkey};
  ibv_send_wr request{};
  request.wr_id = index;
  request.sg_list = &entry;
  request.num_sge = 1;
  request.opcode = IBV_WR_SEND;
  request.send_flags = IBV_SEND_SIGNALED;
  request.wr.ud = {destination->get(), to.datagram_queue_pair, queue_key};
  ibv_send_wr* refused = nullptr;
  device_.check("ibv_post_send", ibv_post_send(queue_pair_.get(), &request, &refused));
}

std::vector<Datagram> Datagrams::receive() {
  completions_.take_event();
  completions_.arm();
  std::vector<Datagram> datagrams;
  std::vector<ibv_wc> space(std::size_t{2} * depth_);
  for (const ibv_wc& completion : completions_.poll(space)) {
    if (completion.status != IBV_WC_SUCCESS) {
      throw std::runtime_error("a datagram failed on " + describe(device_.endpoint()) + ": " +
                               explain_completion(completion));
    }
    if (completion.wr_id < depth_) {
      destinations_[completion.wr_id].reset();
    } else {
      if (completion.byte_len == sizeof(Slot)) datagrams.push_back(slot(completion.wr_id).datagram);
      post_receive(completion.wr_id);
    }
  }
  return datagrams;
}

}  // namespace verbatim::transport::verbs
