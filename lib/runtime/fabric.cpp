#include "lib/runtime/fabric.hpp"

#include <stdexcept>

#include "lib/system/errors.hpp"
#include "lib/transport/shm/shm.hpp"
#include "lib/transport/tcp/tcp.hpp"
#include "lib/transport/verbs/verbs.hpp"

namespace verbatim::runtime {
namespace {

using system::TransportKind;

std::unique_ptr<protocols::Transport> open_network(const system::Settings& settings, system::Launcher& launcher) {
  if (settings.transport == TransportKind::tcp) return transport::open_tcp(settings, launcher);
  try {
    return transport::open_verbs(settings, launcher);
  } catch (const std::runtime_error& error) {
    // Verbs fails on all ranks or on none.
    if (settings.transport == TransportKind::verbs) throw;
    if (launcher.rank() == 0) system::warn(std::string("using TCP between hosts, since ") + error.what());
    return transport::open_tcp(settings, launcher);
  }
}

}  // namespace

Fabric::Fabric(const system::Settings& settings, system::Launcher& launcher, std::optional<system::HostMemory>& host)
    : launcher_(launcher), spans_hosts_(host && std::ssize(host->ranks()) < launcher.size()) {
  if (settings.transport == TransportKind::shm && spans_hosts_) {
    throw std::runtime_error("VERBATIM_TRANSPORT is shm, but the job spans several hosts; set it to auto");
  }
  const bool network_is_named = settings.transport && settings.transport != TransportKind::shm;
  if (!network_is_named && host) shared_memory_ = transport::open_shm(settings, launcher, *host);
  if (network_is_named || spans_hosts_) network_ = open_network(settings, launcher);
  for (protocols::Transport* transport : {shared_memory_.get(), network_.get()}) {
    if (transport) transports_.push_back(transport);
  }
}

protocols::Transport& Fabric::transport_for(protocols::PeerId peer) const {
  const bool is_local = launcher_.host_of(static_cast<int>(peer)) == launcher_.host_of(launcher_.rank());
  return shared_memory_ && is_local ? *shared_memory_ : *network_;
}

}  // namespace verbatim::runtime
