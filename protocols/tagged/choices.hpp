// The ways in which a message can travel, with the names that settings and statistics use for them.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "protocols/transfer/scheme.hpp"

namespace verbatim::protocols {

enum class Protocol : std::uint8_t { eager, hybrid, sender, receiver };
inline constexpr std::array<std::string_view, 4> protocol_names{"eager", "hybrid", "sender", "receiver"};

constexpr std::string_view name_of(Protocol protocol) { return protocol_names.at(static_cast<std::size_t>(protocol)); }

}  // namespace verbatim::protocols
