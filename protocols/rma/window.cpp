#include "protocols/rma/window.hpp"

#include <algorithm>
#include <set>
#include <string>

#include "protocols/rma/error.hpp"

namespace verbatim::protocols::rma {
namespace {

[[noreturn, gnu::cold, gnu::noinline]] void refuse_range(const Target& to, std::int64_t displacement, Range reach) {
  using std::to_string;
  const auto offset = static_cast<std::int64_t>(reach.address);
  throw Error(Error::Cause::range, "the access spans " + to_string(reach.length) + " bytes from displacement " +
                                       to_string(displacement) + (offset != 0 ? " and byte " + to_string(offset) : "") +
                                       ", but the window of rank " + to_string(to.rank) + " has " +
                                       to_string(to.memory.length) + " bytes in units of " + to_string(to.card.unit) +
                                       "; check the displacement, the count and the datatype");
}

}  // namespace

Window::Window(Windows& all, const WindowOptions& options)
    : windows(all),
      transfers(all.transfers),
      worker(transfers.worker()),
      rank(options.rank),
      peers(options.peers),
      is_dynamic(options.is_dynamic),
      memory_kind(options.kind),
      memory_(options.memory),
      unit_(options.unit),
      neighbours_(options.neighbours),
      control_(*find_neighbour(rank)->control) {
  // Registering pins memory, so it is done only for the routes by which some peer will come.
  std::set<std::size_t> for_control, for_data;
  for (int peer = 0; peer < std::ssize(peers); ++peer) {
    const Neighbour* neighbour = find_neighbour(peer);
    if (!neighbour || !neighbour->memory) for_data.insert(route_to(peer));
    if (!neighbour) for_control.insert(route_to(peer));
  }
  const Range words{reinterpret_cast<std::uintptr_t>(&control_), sizeof control_};
  for (const std::size_t index : for_data) {
    const Route& route = *data_routes_.emplace_back(&worker.routes()[index]);
    worker.regions().add_route(control_region_, route, words, {.read = true});
    if (for_control.contains(index))
      worker.regions().add_route(atomics_region_, route, words, {.adapter_atomics = true});
  }
  memory_region_ = register_data(memory_, memory_kind);
}

Region Window::register_data(Range range, MemoryKind kind) const {
  Region region;
  for (const Route* route : data_routes_) {
    const bool has_atomics = atomics_region_.key_for(*route).direct != RegionKey::relayed;
    worker.regions().add_route(region, *route, range, {.read = true, .write = true, .adapter_atomics = has_atomics},
                               kind);
  }
  return region;
}

datatype::SharedAllocation Window::share_data(Range range, MemoryKind kind, const Route& route) {
  if (kind == MemoryKind::host || !route.costs.shares_devices) return {};
  const std::optional<datatype::Allocation> allocation = datatype::device_memory().allocation_of(range);
  return allocation ? datatype::device_memory().share(*allocation) : datatype::SharedAllocation{};
}

std::unique_ptr<datatype::DeviceMapping> Window::map(const datatype::SharedAllocation& shared) const {
  // A rank that has never used a device is not made to.
  return shared && datatype::installed_device_memory ? datatype::device_memory().map(shared, memory_.address) : nullptr;
}

void Window::unmap_devices() {
  for (const auto& known : targets_) {
    if (known) known->unmap();
  }
}

Introduction Window::introduction() const {
  Introduction cards;
  for (std::size_t index = 0; index < std::min(cards.size(), worker.routes().size()); ++index) {
    const Route& route = worker.routes()[index];
    cards[index] = {.window = id,
                    .memory = memory_,
                    .unit = unit_,
                    .memory_key = memory_region_.key_for(route),
                    .control = reinterpret_cast<std::uintptr_t>(&control_),
                    .control_key = control_region_.key_for(route),
                    .atomics_key = atomics_region_.key_for(route).direct,
                    .device = share_data(memory_, memory_kind, route)};
  }
  return cards;
}

void Window::connect(std::span<const Introduction> introductions) {
  std::vector<Card> cards(peers.size());
  for (int peer = 0; peer < std::ssize(peers); ++peer) {
    cards[peer] = introductions[peer].at(peer == rank ? 0 : route_to(peer));
  }
  cards_ = CardTable(cards);
  targets_.resize(peers.size());
}

bool Window::is_idle() const {
  return served_locks.is_idle() &&
         std::ranges::none_of(targets_, [](const auto& known) { return known && known->is_accumulating(); });
}

int Window::first_rank_with_memory() const {
  for (int peer = 0; peer < std::ssize(peers); ++peer) {
    if (cards_[peer].memory.length > 0) return peer;
  }
  return 0;
}

std::size_t Window::route_to(int target_rank) const {
  const Transport* transport = target_rank == rank ? nullptr : &worker.options().transport_for(peers[target_rank]);
  return std::ranges::find(worker.routes(), transport, &Route::transport) - worker.routes().begin();
}

bool Window::has_adapter_for(int target_rank) const {
  return atomics_region_.key_for(worker.routes()[route_to(target_rank)]).direct != RegionKey::relayed;
}

const Neighbour* Window::find_neighbour(int target_rank) const {
  const auto found = std::ranges::lower_bound(neighbours_, target_rank, {}, &Neighbour::rank);
  return found != neighbours_.end() && found->rank == target_rank ? &*found : nullptr;
}

Target& Window::add_target(int target_rank) {
  return *(targets_[target_rank] = std::make_unique<Target>(*this, target_rank, find_neighbour(target_rank)));
}

void Window::start(Target& to, std::int64_t displacement, Operation operation, Tracker* tracker) {
  Buffer& target = operation.target;
  if (target.size() == 0) return;
  const Range reach = target.footprint();
  if (!to.holds(displacement, static_cast<std::int64_t>(reach.address), reach.length))
    refuse_range(to, displacement, reach);
  target = target.moved_to(to.address_of(displacement) + target.base(), to.mapped_kind);
  to.count(operation.verb, target.size());
  to.start(operation, to.card.memory_key, tracker);
}

void Window::wake_neighbours() {
  for (const Neighbour& neighbour : neighbours_) {
    if (neighbour.rank != rank) worker.options().transport_for(peers[neighbour.rank]).wake(peers[neighbour.rank]);
  }
}

void Window::send(int to, Kind kind, PacketBytes body) {
  const WindowHeader header = target(to).header(kind);
  if (to == rank) return on_packet(header, body);
  worker.connection(peers[to]).send(bytes_of_packet(header), body);
}

void Window::on_packet(const WindowHeader& header, PacketBytes bytes) {
  switch (header.kind) {
    case Kind::accumulate:
      if (!server_) server_.emplace(*this);
      return server_->on_packet(bytes);
    case Kind::fetched: return target(header.rank).on_fetched(bytes.subspan(sizeof header));
    case Kind::lock: return served_locks.on_packet(read_header<LockPacket>(bytes));
    case Kind::posted: return epochs.on_posted(header.rank);
    case Kind::completed: return epochs.on_completed(header.rank);
    default: return attachments.on_packet(read_header<LocatePacket>(bytes));
  }
}

}  // namespace verbatim::protocols::rma
