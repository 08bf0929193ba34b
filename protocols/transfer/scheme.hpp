#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace verbatim::protocols {

/// How a message moves that is non-contiguous on either side. One that is contiguous on both takes `none`.
enum class Scheme : std::uint8_t { pipeline, gather, scatter, direct, whole, none };
inline constexpr std::array<std::string_view, 5> scheme_names{"pipeline", "gather", "scatter", "direct", "whole"};

constexpr std::string_view name_of(Scheme scheme) {
  return scheme == Scheme::none ? "contiguous" : scheme_names.at(static_cast<std::size_t>(scheme));
}

}  // namespace verbatim::protocols
