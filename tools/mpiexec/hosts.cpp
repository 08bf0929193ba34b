#include "tools/mpiexec/hosts.hpp"

#include <algorithm>
#include <climits>
#include <map>
#include <stdexcept>
#include <utility>

#include "lib/system/launcher.hpp"
#include "lib/system/text.hpp"
#include "tools/mpiexec/text_file.hpp"

namespace verbatim::tools {
namespace {

constexpr long most_ranks = 1 << 24;

using system::lower_case;
using system::quoted_text;

[[noreturn]] void refuse(const std::string& place, const std::string& cause) {
  throw std::runtime_error(place + ": " + cause);
}

int slots_in(const std::string& place, std::string_view text) {
  const int slots = system::parse_int(text).value_or(0);
  if (slots <= 0) refuse(place, "the number of slots must be above 0, not " + quoted_text(text));
  return slots;
}

bool is_this_host(const std::string& name) {
  const std::string own = lower_case(system::host_name());
  const auto is_short_for = [](const std::string& brief, const std::string& full) {
    return full.starts_with(brief + '.');
  };
  return name == "localhost" || name == "127.0.0.1" || name == "::1" || name == own || is_short_for(name, own) ||
         is_short_for(own, name);
}

/// Without a comment, and without blanks around a colon or an equals sign.
std::vector<std::string> fields_of(const Words& words) {
  std::vector<std::string> fields;
  for (const std::string& whole : words) {
    const std::string word = whole.substr(0, whole.find('#'));
    const bool goes_on = !fields.empty() && (word.starts_with(':') || word.starts_with('=') ||
                                             fields.back().ends_with(':') || fields.back().ends_with('='));
    if (!goes_on) fields.emplace_back();
    fields.back() += word;
    if (word != whole) break;
  }
  return fields;
}

/// Its `slots` are 0 if the entry gives none.
Host parse_host(const Line& line) {
  const std::vector<std::string> fields = fields_of(line.words);
  Host host{.name = fields[0], .max_slots = {}};
  // An IPv6 address has several colons.
  if (std::ranges::count(host.name, ':') == 1) {
    const std::size_t colon = host.name.find(':');
    host.slots = slots_in(line.place, std::string_view(host.name).substr(colon + 1));
    host.name.resize(colon);
  }
  // A name goes to ssh, which must not take it for a flag.
  const auto is_allowed = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) ||
           std::string_view("._-@:%").find(letter) != std::string_view::npos;
  };
  if (host.name.empty() || host.name[0] == '-' || !std::ranges::all_of(host.name, is_allowed))
    refuse(line.place, quoted_text(host.name) + " is not the name of a host; write HOST, HOST:N or HOST slots=N");
  // A user's name before the host's keeps its case.
  const std::size_t start = host.name.find('@') + 1;
  host.name = host.name.substr(0, start) + lower_case(host.name.substr(start));
  host.is_local = is_this_host(host.name);

  for (const std::string& field : std::span(fields).subspan(1)) {
    const std::size_t equals = field.find('=');
    std::string key = lower_case(field.substr(0, equals));
    std::ranges::replace(key, '-', '_');
    // These two are Hydra's. The second names an interface to MPICH, and means nothing here.
    if (key == "user" && equals != std::string::npos && std::ranges::all_of(field.substr(equals + 1), is_allowed) &&
        !field.ends_with('=') && field[equals + 1] != '-') {
      host.name = field.substr(equals + 1) + '@' + host.name.substr(start);
      continue;
    }
    if (key == "ifhn") continue;
    const bool is_slots = key == "slots" || key == "cpu" || key == "count";
    if (equals == std::string::npos || (!is_slots && key != "max_slots" && key != "slots_max"))
      refuse(line.place,
             "cannot read " + quoted_text(field) + "; a line has one host, and then slots=N or max_slots=N");
    const int number = slots_in(line.place, std::string_view(field).substr(equals + 1));
    if (is_slots) host.slots = number;
    if (!is_slots) host.max_slots = number;
  }
  if (host.slots == 0) host.slots = host.max_slots.value_or(0);
  if (host.slots > host.max_slots.value_or(INT_MAX)) refuse(line.place, "slots must not be more than max_slots");
  return host;
}

class HostList {
 public:
  void add(const Line& line) {
    const Host more = parse_host(line);
    const auto [entry, is_new] = places_.try_emplace(more.is_local ? "" : more.name, hosts.size());
    if (is_new) hosts.push_back({more.name, 0, 0, more.is_local});
    Host& host = hosts[entry->second];
    const int slots = std::max(more.slots, 1);
    if (std::max(host.slots, host.max_slots.value_or(0)) > INT_MAX - more.max_slots.value_or(slots))
      refuse(line.place, "that is too many slots");
    host.slots += slots;
    host.max_slots = host.max_slots && more.max_slots ? std::optional(*host.max_slots + *more.max_slots) : std::nullopt;
    is_counted_[entry->first] = !is_new || more.slots > 0;
  }

  /// A host that the list only names has the file's slots.
  void take_counts_from(const HostList& file) {
    for (const auto& [key, place] : places_) {
      const auto found = file.places_.find(key);
      if (found == file.places_.end()) continue;
      hosts[place].max_slots = file.hosts[found->second].max_slots;
      if (!is_counted_[key]) hosts[place].slots = file.hosts[found->second].slots;
    }
  }

  std::vector<Host> hosts;

 private:
  std::map<std::string, std::size_t> places_;
  std::map<std::string, bool> is_counted_;
};

}  // namespace

std::vector<Host> hosts_of(const Placement& placement) {
  HostList in_files, in_lists;
  for (const std::string& path : placement.host_files) {
    const std::vector<Line> lines = read_lines(path);
    if (lines.empty()) refuse(quoted_text(path), "it names no host; write one on each line");
    for (const Line& line : lines) in_files.add(line);
  }
  for (const std::string& list : placement.host_lists) {
    const std::vector<std::string_view> entries = system::split(list, ',');
    if (entries.empty()) refuse("--host", "it names no host");
    for (const std::string_view entry : entries) in_lists.add({"--host", {std::string(system::trim(entry))}});
  }
  in_lists.take_counts_from(in_files);
  return in_lists.hosts.empty() ? in_files.hosts : in_lists.hosts;
}

std::vector<long> count_ranks(const std::vector<Host>& hosts, long ranks, bool in_turn) {
  if (ranks > most_ranks) throw std::runtime_error("a job can have at most " + std::to_string(most_ranks) + " ranks");
  std::vector<long> counts(hosts.size());
  for (long left = ranks, round = 1; left > 0; ++round) {
    const long at_start = left;
    for (long before = 0; left > 0 && left != std::exchange(before, left);) {
      for (std::size_t index = 0; index < hosts.size(); ++index) {
        const Host& host = hosts[index];
        const long room = std::min<long>(round * host.slots, host.max_slots.value_or(INT_MAX)) - counts[index];
        const long more = std::min({room, left, in_turn ? 1 : left});
        counts[index] += more;
        left -= more;
      }
    }
    if (left == at_start) {
      throw std::runtime_error("the hosts' max_slots allow " + std::to_string(ranks - left) + " ranks, not " +
                               std::to_string(ranks) + "; start fewer, or add hosts");
    }
  }
  return counts;
}

}  // namespace verbatim::tools
