#include "protocols/rma/windows.hpp"

#include <utility>

#include "protocols/rma/window.hpp"

namespace verbatim::protocols::rma {

Windows::Windows(Transfers& own_transfers, FindOperator operators)
    : transfers(own_transfers),
      find_operator(std::move(operators)),
      traffic(transfers.worker().routes().size()),
      windows_(std::make_unique<Pool<Window>>()) {
  transfers.worker().handle(
      {Kind::accumulate, Kind::fetched, Kind::posted, Kind::completed, Kind::locate, Kind::located, Kind::lock}, *this);
}

Windows::~Windows() = default;

Window& Windows::make(const WindowOptions& options) { return windows_->make(*this, options); }
void Windows::destroy(Window& window) { windows_->destroy(window); }

void Windows::on_packet(PeerId from, Kind /*kind*/, PacketBytes bytes) {
  const auto header = read_header<WindowHeader>(bytes);
  Window* window = windows_->find(header.window);
  expect(window && window->is_connected() && static_cast<std::size_t>(header.rank) < window->peers.size() &&
             window->peers[header.rank] == from,
         "a window was reached that has been freed, or that its sender is not in");
  window->on_packet(header, bytes);
}

}  // namespace verbatim::protocols::rma
