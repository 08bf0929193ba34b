// The transports of one rank, and which of them reaches whom.
#pragma once

#include <memory>
#include <vector>

#include "lib/system/host_memory.hpp"
#include "lib/system/settings.hpp"
#include "protocols/worker/transport.hpp"

namespace verbatim::runtime {

class Fabric {
 public:
  /// All ranks of the job call this together. A job of one rank has no `host`.
  Fabric(const system::Settings& settings, system::Launcher& launcher, std::optional<system::HostMemory>& host);

  const std::vector<protocols::Transport*>& transports() const { return transports_; }
  protocols::Transport& transport_for(protocols::PeerId peer) const;
  bool has_shared_memory() const { return shared_memory_ != nullptr; }
  bool spans_hosts() const { return spans_hosts_; }

 private:
  const system::Launcher& launcher_;
  bool spans_hosts_;
  std::unique_ptr<protocols::Transport> shared_memory_;
  std::unique_ptr<protocols::Transport> network_;
  std::vector<protocols::Transport*> transports_;
};

}  // namespace verbatim::runtime
