// The engine's statistics, for people and for programs.
#pragma once

#include "lib/objects/info.hpp"
#include "protocols/engine.hpp"

namespace verbatim::runtime {

/// Writes what `VERBATIM_STATS` promises to standard error.
void print_counters(const protocols::Engine& engine, int rank);

/// Sets "verbatim_sent_TRANSPORT_PROTOCOL_SCHEME" to a number of messages, and "verbatim_control_TRANSPORT_KIND" to a
/// number of packets, for each that is not 0.
void add_counters(const protocols::Engine& engine, objects::Hints& hints);

}  // namespace verbatim::runtime
