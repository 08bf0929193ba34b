#pragma once

#include "lib/transport/verbs/wire.hpp"
#include "protocols/worker/transport.hpp"

namespace verbatim::transport::verbs {

/// The thresholds are modelled for HDR InfiniBand, with `verbatim-model`.
inline constexpr protocols::Costs usual_costs{.max_packet = buffer_size - sizeof(Trailer),
                                              .eager_limit = 32 << 10,
                                              .hybrid_limit = 64 << 10,
                                              .min_gather_block = 1 << 10,
                                              .min_remote_block = 4 << 10,
                                              .segment = 64 << 10,
                                              .max_transfer = 1 << 20,
                                              .has_rdma = true,
                                              .patience = std::nullopt};

}  // namespace verbatim::transport::verbs
