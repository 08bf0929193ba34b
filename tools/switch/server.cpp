// Serves the control plane from a UDP socket, and the data plane too unless that is in the kernel.
#include <netinet/in.h>
#include <poll.h>

#include <cstdio>
#include <memory>
#include <stdexcept>

#include "lib/system/clock.hpp"
#include "lib/system/descriptor_offer.hpp"
#include "protocols/aggregation/controller.hpp"
#include "tools/switch/commands.hpp"
#include "tools/switch/xdp.hpp"

namespace verbatim::tools {
namespace {

using namespace aggregation;
using system::SocketAddress;

double seconds_now() { return static_cast<double>(system::now_nanoseconds()) * 1e-9; }

class Server {
 public:
  /// `software` is the plane, or null if contributions never come this far.
  Server(int socket, const SwitchOptions& options, DataPlane& plane, SoftwarePlane* software)
      : socket_(socket),
        software_(software),
        controller_({options.slots, options.scheduler, options.token, [] { return system::random_secret()[0] | 1; }},
                    plane) {}

  [[noreturn]] void run() {
    for (double next_tick = 0;;) {
      const double now = seconds_now();
      if (now >= next_tick) {
        controller_.on_time(now);
        next_tick = now + 0.1;
      }
      DataPacket packet;
      SocketAddress sender;
      const ssize_t size = ::recvfrom(socket_, &packet, sizeof packet, MSG_TRUNC, sender.get(), &sender.length);
      if (size < 0) {
        pollfd readable{socket_, POLLIN, 0};
        ::poll(&readable, 1, 100);
      } else if (size == sizeof packet) {
        if (software_ && packet.header.magic == wire_magic && packet.header.kind == kind_contribution)
          on_contribution(packet, sender);
      } else if (std::cmp_less(size, sizeof packet)) {
        send(controller_.on_packet(bytes_of(packet).first(size), now), {&sender, 1});
      }
    }
  }

 private:
  void on_contribution(DataPacket& packet, SocketAddress& sender) {
    const SoftwarePlane::Outcome outcome = software_->process(packet);
    const Header& header = packet.header;
    if (outcome.is_from_worker) workers_[header.job][header.worker] = sender;
    if (outcome.verdict == verdict_drop) return;
    send(bytes_of(packet).first(outcome.answer_size), outcome.verdict == verdict_answer_all
                                                          ? std::span(workers_[header.job]).first(header.workers)
                                                          : std::span(&sender, 1));
  }

  /// What cannot be sent is lost, as it would be in a switch.
  void send(std::span<const std::byte> packet, std::span<SocketAddress> targets) const {
    if (packet.empty()) return;
    iovec data{const_cast<std::byte*>(packet.data()), packet.size()};
    std::array<mmsghdr, most_workers> messages;
    for (std::size_t at = 0; at < targets.size(); ++at)
      messages[at] = {{targets[at].get(), targets[at].length, &data, 1, nullptr, 0, 0}, 0};
    for (std::size_t sent = 0; sent < targets.size();)
      sent += std::max(::sendmmsg(socket_, &messages[sent], targets.size() - sent, 0), 1);
  }

  int socket_;
  SoftwarePlane* software_;
  Controller controller_;
  /// Where each worker of each job last sent from.
  std::vector<std::array<SocketAddress, most_workers>> workers_{software_ ? std::size_t{most_jobs} : 0};
};

}  // namespace

#ifndef VERBATIM_HAS_XDP
std::unique_ptr<DataPlane> attach_xdp(const std::string& /*interface*/, const sockaddr_in& /*address*/,
                                      std::size_t /*slots*/) {
  throw std::runtime_error(
      "this build has no XDP program; install clang and libbpf-dev and build again, or leave out --interface");
}
#endif

void serve(const SwitchOptions& options) {
  system::Descriptor socket;
  try {
    socket = system::open_udp(options.address, ::bind);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error("cannot listen on " + options.address.text() + ": " + error.what() +
                             "; give an address of this host, and a free port");
  }
  SocketAddress own;
  ::getsockname(socket.get(), own.get(), &own.length);
  if (!options.token && !own.is_loopback())
    throw std::runtime_error("other hosts can reach " + options.address.text() + ", so give a --token-file");
  if (options.interface && own.storage.ss_family != AF_INET)
    throw std::runtime_error("the XDP program takes only IPv4; listen on such an address");

  // The port is at the same place in both kinds of address.
  const auto& address = reinterpret_cast<const sockaddr_in&>(own.storage);
  const std::unique_ptr<DataPlane> plane = options.interface ? attach_xdp(*options.interface, address, options.slots)
                                                             : std::make_unique<SoftwarePlane>(options.slots);
  Server server(socket.get(), options, *plane, dynamic_cast<SoftwarePlane*>(plane.get()));
  std::printf("listening on %s with %zu slots, %s\n",
              system::HostAndPort{options.address.host, ntohs(address.sin_port)}.text().c_str(), options.slots,
              options.interface ? "in the kernel" : "in user space");
  std::fflush(stdout);
  server.run();
}

}  // namespace verbatim::tools
