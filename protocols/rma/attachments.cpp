#include "protocols/rma/attachments.hpp"

#include "protocols/rma/error.hpp"
#include "protocols/rma/window.hpp"

namespace verbatim::protocols::rma {

void Attachments::attach(Range range, MemoryKind kind) {
  if (range.length == 0) return void(empty_.insert(range.address));
  const auto next = attached_.lower_bound(range.address);
  if (find_holder(attached_, range.address) ||
      (next != attached_.end() && next->first - range.address < range.length)) {
    throw Error(Error::Cause::attachment, "the memory overlaps some that is attached; detach that first");
  }
  attached_.emplace(range.address, Attached{range, kind, window_.register_data(range, kind)});
}

void Attachments::detach(std::uintptr_t address) {
  if (const auto found = empty_.find(address); found != empty_.end()) return void(empty_.erase(found));
  if (attached_.erase(address) == 0) {
    throw Error(Error::Cause::attachment, "no attached memory starts at base; give what MPI_Win_attach was given");
  }
  ++control_.detachments;
}

Segment Attachments::find_for(int rank, std::uintptr_t address) const {
  const Attached* found = find_holder(attached_, address);
  if (!found) return {};
  const Route& route = window_.worker.routes()[window_.route_to(rank)];
  return {found->range, found->region.key_for(route), Window::share_data(found->range, found->kind, route)};
}

Attachments::Query& Attachments::ask(const Target& target, std::uintptr_t address) {
  Query& query = queries_.make();
  if (target.rank == window_.rank) {
    query.answer = find_for(target.rank, address);
    return query;
  }
  Connection& connection = window_.worker.connection(target.peer);
  connection.send(bytes_of_packet(LocatePacket{target.header(Kind::locate), query.id, {{address, 0}, {}}}));
  query.awaited.emplace(connection);
  return query;
}

void Attachments::on_packet(const LocatePacket& packet) {
  if (packet.header.kind == Kind::located) {
    Query* query = queries_.find(packet.query);
    expect(query != nullptr, "a segment came that was not asked for");
    query->answer = packet.segment;
    return;
  }
  const Target& origin = window_.target(packet.header.rank);
  const LocatePacket answer{origin.header(Kind::located), packet.query,
                            find_for(origin.rank, packet.segment.range.address)};
  window_.worker.connection(origin.peer).send(bytes_of_packet(answer));
}

}  // namespace verbatim::protocols::rma
