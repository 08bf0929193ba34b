// The transports of one rank, and which of them reaches whom.
#pragma once

#include <memory>
#include <vector>

#include "lib/system/launcher.hpp"
#include "lib/system/settings.hpp"
#include "protocols/transport.hpp"

namespace verbatim::runtime {

class Fabric {
 public:
  /// All ranks of the job call this together.
  Fabric(const system::Settings& settings, system::Launcher& launcher);

  const std::vector<protocols::Transport*>& transports() const { return transports_; }
  protocols::Transport& transport_for(protocols::PeerId peer) const;
  bool spans_hosts() const { return spans_hosts_; }

 private:
  const system::Launcher& launcher_;
  bool spans_hosts_;
  std::unique_ptr<protocols::Transport> shared_memory_;
  std::unique_ptr<protocols::Transport> network_;
  std::vector<protocols::Transport*> transports_;
};

}  // namespace verbatim::runtime
