// Values to and from text, for settings, command lines, reports and the launcher's messages.
#pragma once

#include <chrono>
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
/// Bytes, with an optional unit in any case. K, KB and KiB all mean 1,024; likewise M, G and T, as in "1.5G".
std::optional<std::size_t> parse_size(std::string_view text);
/// Seconds, which may have a fraction, or with a unit in any case: ms, s, min or h, or those spelt out.
std::optional<std::chrono::milliseconds> parse_time(std::string_view text);

/// In the largest unit that leaves a whole number, such as "64 KiB" or "30 s".
std::string size_text(std::size_t bytes);
std::string time_text(std::chrono::milliseconds time);
/// As a JSON string, which is also safe to show on a terminal. Bytes that are not UTF-8 become U+FFFD.
std::string quoted_text(std::string_view text);

/// The fewest letters to insert, delete or replace to turn one text into the other.
std::size_t edit_distance(std::string_view from, std::string_view to);

}  // namespace verbatim::system
