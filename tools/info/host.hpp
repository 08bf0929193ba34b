// What this host offers a job: its processors, its adapters, and the transports that open on it.
#pragma once

#include <string>
#include <vector>

#include "lib/system/settings.hpp"
#include "protocols/worker/transport.hpp"
#include "tools/info/table.hpp"

namespace verbatim::tools {

/// The outcome of opening a transport as a job of one rank.
struct Trial {
  std::string name;
  bool works = false;
  std::string detail;  ///< Its device, or why it does not work.
  protocols::Costs costs{};
};

/// Of shared memory, verbs and TCP, in that order.
std::vector<Trial> try_transports(const system::Settings& settings);

Table transport_table(const std::vector<Trial>& trials, const system::Settings& settings);
Table port_table(const system::Settings& settings);
Table topology_table();

}  // namespace verbatim::tools
