#include "protocols/rma/accumulate_server.hpp"

#include "datatype/range_lists.hpp"
#include "protocols/rma/window.hpp"

namespace verbatim::protocols::rma {

AccumulateServer::AccumulateServer(Window& window)
    : window_(window), lock_(window.target(window.rank), LockName::accumulates, this) {}

AccumulateServer::~AccumulateServer() { window_.worker.unschedule(*this); }

void AccumulateServer::on_packet(PacketBytes bytes) {
  if (waiting_.empty() && window_.target(window_.rank).try_accumulate([&] { apply(bytes); })) return reply_to(bytes);
  waiting_.emplace_back(bytes.begin(), bytes.end());
  if (lock_.is_idle()) lock_.acquire(LockMode::exclusive);
}

void AccumulateServer::wake() {
  if (lock_.is_held()) window_.worker.schedule(*this);
}

void AccumulateServer::advance() {
  for (; !waiting_.empty(); waiting_.pop_front()) {
    apply(waiting_.front());
    reply_to(waiting_.front());
  }
  lock_.release();
}

void AccumulateServer::apply(PacketBytes bytes) {
  const auto packet = read_header<AccumulatePacket>(bytes);
  const PeerId origin = window_.peers[packet.header.rank];
  PacketBytes rest = bytes.subspan(sizeof packet);
  fetched_.clear();
  if (packet.ranges == 0) return;
  MemoryKind kind{};
  for (ranges_.clear(); ranges_.size() < packet.ranges; rest = rest.subspan(sizeof(Range))) {
    ranges_.push_back(read_header<Range>(rest));
    kind = window_.worker.regions().check(origin, packet.region, ranges_.back(), &AccessSet::write);
  }
  const Operator* op = window_.windows.find_operator(packet.operator_code);
  const std::size_t size = datatype::total_length(ranges_);
  expect(op && size >= op->size && size % op->size == 0 && rest.size() == op->operand_size(size) &&
             size < window_.worker.connection(origin).costs().max_packet - sizeof(WindowHeader),
         "an accumulate does not fit its operator");

  std::vector<std::byte>& current = window_.windows.draft;
  current.clear();
  datatype::gather_into(current, ranges_, kind);
  if (packet.reply == AccumulatePacket::with_data) fetched_ = current;
  if (op->action == Operator::Action::leave) return;
  if (op->update_packed(current, rest.data())) datatype::scatter_from(current, ranges_, kind);
}

void AccumulateServer::reply_to(PacketBytes bytes) {
  const auto packet = read_header<AccumulatePacket>(bytes);
  if (packet.reply != AccumulatePacket::none) window_.send(packet.header.rank, Kind::fetched, fetched_);
}

}  // namespace verbatim::protocols::rma
