// What a job's settings and hints tell the aggregator's clients.
#pragma once

#include <memory>
#include <string_view>

#include "lib/collectives/aggregated/client.hpp"
#include "lib/objects/info.hpp"

namespace verbatim::runtime {

/// Null unless the settings name one.
std::shared_ptr<collectives::aggregated::Aggregator> find_aggregator(const system::Settings& settings,
                                                                     protocols::Worker& worker,
                                                                     const objects::Handles& handles);

/// Whether the key is one of aggregation's. Throws if it is, and the value is bad.
bool check_aggregation_hint(std::string_view key, std::string_view value);
/// A communicator's hints come before the settings.
collectives::aggregated::Wishes wishes_of(const collectives::aggregated::Aggregator& aggregator,
                                          const objects::Hints& hints);

}  // namespace verbatim::runtime
