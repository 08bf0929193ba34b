// The ways in which a message can travel, with the names that settings and statistics use for them.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace verbatim::protocols {

enum class Protocol : std::uint8_t { eager, hybrid, sender, receiver };
inline constexpr std::array<std::string_view, 4> protocol_names{"eager", "hybrid", "sender", "receiver"};

/// How a message moves that is non-contiguous on either side. One that is contiguous on both takes `none`.
enum class Scheme : std::uint8_t { pipeline, gather, scatter, direct, whole, none };
inline constexpr std::array<std::string_view, 5> scheme_names{"pipeline", "gather", "scatter", "direct", "whole"};

constexpr std::string_view name_of(Protocol protocol) { return protocol_names.at(static_cast<std::size_t>(protocol)); }
constexpr std::string_view name_of(Scheme scheme) {
  return scheme == Scheme::none ? "contiguous" : scheme_names.at(static_cast<std::size_t>(scheme));
}

}  // namespace verbatim::protocols
