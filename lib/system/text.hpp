// Small parsers for settings, command lines and the launcher's messages.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace verbatim::system {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
/// The pieces between separators, without the empty ones.
std::vector<std::string_view> split(std::string_view text, char separator);

/// A whole number, in decimal or with "0x", with nothing around it.
std::optional<int> parse_int(std::string_view text);
/// Bytes, with an optional unit in any case. K, KB and KiB all mean 1,024; likewise M, G and T.
std::optional<std::size_t> parse_size(std::string_view text);

/// The fewest letters to insert, delete or replace to turn one text into the other.
std::size_t edit_distance(std::string_view from, std::string_view to);

}  // namespace verbatim::system
