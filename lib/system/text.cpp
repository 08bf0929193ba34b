#include "lib/system/text.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace verbatim::system {
namespace {

/// The length of the UTF-8 character that the text begins with, or 0 if it begins with none.
std::size_t character_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return 1;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  char32_t code = lead & (0x7fU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6U | (next & 0x3f);
  }
  constexpr std::array<char32_t, 5> least{0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= least.at(length) && code <= 0x10ffff && !is_surrogate ? length : 0;
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  const std::size_t first = text.find_first_not_of(spaces);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(spaces) + 1 - first);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find(separator), text.size());
    if (length > 0) pieces.push_back(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return pieces;
}

std::optional<int> parse_int(std::string_view text) {
  const bool hexadecimal = text.starts_with("0x");
  if (hexadecimal) text.remove_prefix(2);
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, hexadecimal ? 16 : 10);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::optional<std::size_t> parse_size(std::string_view text) {
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{}) return std::nullopt;
  double fraction = 0;
  const char* last = text.data() + text.size();
  const bool has_point = end != last && *end == '.';
  const char* unit_start = has_point ? std::from_chars(end, last, fraction, std::chars_format::fixed).ptr : end;
  const std::string unit = lower_case(trim({unit_start, last}));
  if (unit.empty() || unit == "b") return fraction == 0 ? std::optional(number) : std::nullopt;

  const std::size_t prefix = std::string_view("kmgt").find(unit.front());
  const std::string rest = unit.substr(1);
  if (prefix == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "ib")) return std::nullopt;
  const std::size_t shift = 10 * (prefix + 1);
  if (number >= std::numeric_limits<std::size_t>::max() >> shift) return std::nullopt;
  return (number << shift) + static_cast<std::size_t>(std::ldexp(fraction, static_cast<int>(shift)));
}

std::optional<std::chrono::milliseconds> parse_time(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 4> units{{{"ms msec millisecond milliseconds", 1},
                                                                      {"s sec secs second seconds", 1e3},
                                                                      {"m min mins minute minutes", 60e3},
                                                                      {"h hr hour hours", 3600e3}}};
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  // The bound keeps any time within the range of the clocks.
  if (error != std::errc{} || !(number >= 0 && number <= 1e6)) return std::nullopt;
  const std::string unit = lower_case(trim({end, text.data() + text.size()}));
  for (const auto& [spellings, milliseconds] : units) {
    if (std::ranges::count(split(spellings, ' '), unit.empty() ? "s" : unit) == 0) continue;
    return std::chrono::milliseconds(std::llround(number * milliseconds));
  }
  return std::nullopt;
}

std::string size_text(std::size_t bytes) {
  constexpr std::array units{" B", " KiB", " MiB", " GiB", " TiB"};
  std::size_t unit = 0;
  for (; bytes > 0 && bytes % 1024 == 0 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return std::to_string(bytes) + units.at(unit);
}

std::string time_text(std::chrono::milliseconds time) {
  return time.count() % 1000 == 0 ? std::to_string(time.count() / 1000) + " s" : std::to_string(time.count()) + " ms";
}

std::string quoted_text(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string quoted = "\"";
  while (!text.empty()) {
    const auto first = static_cast<unsigned char>(text.front());
    const std::size_t length = character_length(text);
    if (length == 0) {
      quoted += "\\ufffd";
    } else if (first < ' ' || first == 0x7f) {
      quoted += {'\\', 'u', '0', '0', digits[first / 16], digits[first % 16]};
    } else {
      quoted.append(first == '"' || first == '\\' ? "\\" : "").append(text.substr(0, length));
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return quoted + '"';
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace verbatim::system
