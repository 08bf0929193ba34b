// What things cost in the model, in nanoseconds: a cluster of Zen 3 hosts with one HDR InfiniBand adapter each.
#pragma once

#include <cstddef>

namespace verbatim::model::price {

// Published. The adapter's are the estimates in UCX's source, and the switch's is from NVIDIA's QM8700 data sheet.
inline constexpr double wire_latency = 600 + 130;
inline constexpr double wire_byte = 1 / 24.6;  ///< 200 Gbit/s, less the headers of 4 KiB packets.
inline constexpr double post = 75;             ///< Of the processor's time, for each request.
inline constexpr double registration = 16'000;

// Assumed
inline constexpr double fetch = 300;  ///< The adapter's read of data that is not inline.
inline constexpr double adapter_request = 25;
inline constexpr double gather_entry = 15;  ///< For the adapter, and again for the processor.
inline constexpr std::size_t largest_inline = 256;

// From `verbatim-model measure`
inline constexpr double copied_byte = 0.046;
inline constexpr double copied_block = 4.9;         ///< On top of its bytes, with a stride of 16 KiB.
inline constexpr double pinned_byte = 0.137;        ///< Locking and unlocking pages stands in for registration.
inline constexpr double cached_registration = 750;  ///< Two system calls.

// From `verbatim-bench` on shared memory
inline constexpr double host_latency = 100;
inline constexpr double packet = 50;  ///< The library's own work at each end.
inline constexpr double kernel_copy = 1000, kernel_copied_byte = 0.085;
inline constexpr double board_call = 200;

}  // namespace verbatim::model::price
