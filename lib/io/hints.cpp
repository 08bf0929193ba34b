#include "lib/io/hints.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <utility>
#include <vector>

#include "lib/objects/error.hpp"
#include "lib/system/errors.hpp"
#include "lib/system/text.hpp"

namespace verbatim::io {
namespace {

using objects::text_of;

constexpr std::array<std::string_view, 3> choice_names{"automatic", "enable", "disable"};

std::optional<Choice> parse_choice(std::string_view text) {
  const auto is_among = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, text) > 0;
  };
  if (is_among({"automatic", "auto"})) return Choice::automatic;
  if (is_among({"enable", "enabled", "true", "on", "yes", "1"})) return Choice::enable;
  if (is_among({"disable", "disabled", "false", "off", "no", "0"})) return Choice::disable;
  return std::nullopt;
}

std::optional<std::size_t> parse_buffer_size(std::string_view text) {
  constexpr std::size_t largest = 1 << 30;
  const std::optional<std::size_t> size = system::parse_size(text);
  return size ? std::optional(std::min(*size, largest)) : std::nullopt;
}

std::optional<std::size_t> parse_count(std::string_view text) {
  const std::optional<int> count = system::parse_int(text);
  return count && *count >= 0 ? std::optional<std::size_t>(*count) : std::nullopt;
}

std::optional<mode_t> parse_permissions(std::string_view text) {
  if (text.starts_with("0o")) text.remove_prefix(2);
  mode_t bits = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), bits, 8);
  return error == std::errc() && end == text.end() && bits <= 07777 ? std::optional(bits) : std::nullopt;
}

/// Entries such as "node7:2", "node8" or "*:*".
using ConfigList = std::vector<std::pair<std::string_view, int>>;
std::optional<ConfigList> parse_config_list(std::string_view text) {
  ConfigList entries;
  for (const std::string_view entry : system::split(text, ',')) {
    const std::size_t colon = entry.find(':');
    const std::string_view limit = colon == std::string_view::npos ? "1" : system::trim(entry.substr(colon + 1));
    const std::optional<std::size_t> count = limit == "*" ? INT_MAX : parse_count(limit);
    if (!count) return std::nullopt;
    entries.emplace_back(system::trim(entry.substr(0, colon)), static_cast<int>(*count));
  }
  return entries;
}

struct HintReader {
  void read(std::string_view key, auto& value, auto parse, const char* good_values) const {
    const std::string* text = given.get(key);
    if (!text) return;
    if (const auto parsed = parse(system::lower_case(system::trim(*text)))) {
      const auto& good = *parsed;
      value = good;
    } else if (warns) {
      system::warn(
          text_of("the hint ", key, " is ", system::quoted_text(*text), ", and is ignored; it takes ", good_values));
    }
  }
  void read(std::string_view key, Choice& value) const {
    read(key, value, parse_choice, "automatic, enable or disable");
  }
  void read(std::string_view key, std::size_t& value) const {
    read(key, value, parse_buffer_size, "a size such as 4194304 or 4M");
  }

  const objects::Hints& given;
  bool warns;
};

}  // namespace

void FileHints::update(const objects::Hints& given, bool warns) {
  const HintReader reader{given, warns};
  reader.read("cb_buffer_size", collective.buffer_size);
  reader.read("striping_unit", collective.block_size);
  reader.read("cb_block_size", collective.block_size);
  reader.read("cb_nodes", collective.aggregators, parse_count, "a number of aggregators");

  std::optional<Choice> buffering, only_collective;
  reader.read("collective_buffering", buffering, parse_choice, "true or false");
  reader.read("romio_no_indep_rw", only_collective, parse_choice, "true or false");
  if (buffering)
    collective.for_reads = collective.for_writes = buffering == Choice::disable ? Choice::disable : Choice::automatic;
  if (only_collective == Choice::enable) collective.for_reads = collective.for_writes = Choice::enable;
  reader.read("romio_cb_read", collective.for_reads);
  reader.read("romio_cb_write", collective.for_writes);

  reader.read("ind_rd_buffer_size", independent.read_buffer_size);
  reader.read("ind_wr_buffer_size", independent.write_buffer_size);
  reader.read("romio_ds_read", independent.sieving);
}

void FileHints::update_for_opening(const objects::Hints& given, bool warns) {
  const HintReader reader{given, warns};
  reader.read("file_perm", permissions, parse_permissions, "octal permissions such as 0640");
  const auto checked = [](const std::string& text) {
    return parse_config_list(text) ? std::optional(text) : std::nullopt;
  };
  reader.read("cb_config_list", config_list, checked, "a list such as node1:2,*:1");
}

std::optional<int> FileHints::aggregators_allowed_on(const std::string& host) const {
  if (config_list.empty()) return std::nullopt;
  const std::string own = system::lower_case(host);
  const ConfigList entries = *parse_config_list(config_list);
  for (const std::string_view name :
       {std::string_view(own), std::string_view(own).substr(0, own.find('.')), std::string_view("*")}) {
    const auto found = std::ranges::find(entries, name, &ConfigList::value_type::first);
    if (found != entries.end()) return found->second;
  }
  return 0;
}

objects::Hints FileHints::report() const {
  const auto name_of = [](Choice choice) { return choice_names[static_cast<std::size_t>(choice)]; };
  const bool buffers = collective.for_reads != Choice::disable || collective.for_writes != Choice::disable;
  objects::Hints hints;
  hints.set("collective_buffering", buffers ? "true" : "false");
  hints.set("cb_buffer_size", text_of(collective.buffer_size));
  hints.set("cb_block_size", text_of(collective.block_size));
  hints.set("cb_nodes", text_of(collective.aggregators));
  if (!config_list.empty()) hints.set("cb_config_list", config_list);
  hints.set("romio_cb_read", name_of(collective.for_reads));
  hints.set("romio_cb_write", name_of(collective.for_writes));
  hints.set("ind_rd_buffer_size", text_of(independent.read_buffer_size));
  hints.set("ind_wr_buffer_size", text_of(independent.write_buffer_size));
  hints.set("romio_ds_read", name_of(independent.sieving));
  hints.set("romio_ds_write", name_of(Choice::disable));
  if (const std::optional<mode_t> bits = permissions)
    hints.set("file_perm", text_of(*bits >> 9, *bits >> 6 & 7, *bits >> 3 & 7, *bits & 7));
  return hints;
}

}  // namespace verbatim::io
