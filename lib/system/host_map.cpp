#include "lib/system/host_map.hpp"

#include <algorithm>
#include <limits>

#include "lib/system/text.hpp"

namespace verbatim::system {

std::optional<HostMap> HostMap::parse(std::string_view mapping) {
  constexpr std::string_view opening = "(vector";
  constexpr int largest = std::numeric_limits<int>::max();
  if (!mapping.starts_with(opening)) return std::nullopt;
  mapping.remove_prefix(opening.size());

  HostMap map;
  while (mapping.starts_with(",(")) {
    const std::size_t end = mapping.find(')');
    if (end == std::string_view::npos) return std::nullopt;
    const auto numbers = split(mapping.substr(2, end - 2), ',');
    if (numbers.size() != 3) return std::nullopt;
    const int first_host = parse_int(numbers[0]).value_or(-1);
    const int hosts = parse_int(numbers[1]).value_or(0);
    const int ranks_per_host = parse_int(numbers[2]).value_or(0);
    if (first_host < 0 || hosts < 1 || ranks_per_host < 1 || hosts > largest - first_host) return std::nullopt;
    map.append(first_host, hosts, ranks_per_host);
    if (map.ranks_ > largest) return std::nullopt;
    mapping.remove_prefix(end + 1);
  }
  if (mapping != ")" || map.blocks_.empty()) return std::nullopt;
  return map;
}

void HostMap::append(int first_host, int hosts, int ranks_per_host) {
  blocks_.push_back({ranks_, first_host, ranks_per_host});
  ranks_ += std::int64_t{hosts} * ranks_per_host;
}

int HostMap::host_of(int rank) const {
  const std::int64_t place = rank % ranks_;
  const Block& block = *std::prev(std::ranges::upper_bound(blocks_, place, {}, &Block::first_rank));
  return block.first_host + static_cast<int>((place - block.first_rank) / block.ranks_per_host);
}

}  // namespace verbatim::system
