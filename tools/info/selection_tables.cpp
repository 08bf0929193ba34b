#include "tools/info/selection_tables.hpp"

#include <algorithm>
#include <array>

#include "lib/collectives/selection.hpp"
#include "lib/system/text.hpp"
#include "protocols/tagged/selection.hpp"

namespace verbatim::tools {
namespace {

using namespace protocols;
using system::size_text;

struct BlockClass {
  std::string name;
  Shape shape;
};

std::array<BlockClass, 4> block_classes(const Costs& costs, const Preferences& preferences) {
  const auto blocks_of = [&](std::size_t length) {
    return Shape{
        .mean_block = length, .contiguous = false, .reachable = layout_pays(length, costs, preferences.scheme)};
  };
  return {{{"contiguous", {.reachable = true}},
           {"large: from " + size_text(costs.min_remote_block), blocks_of(costs.min_remote_block)},
           {"medium: from " + size_text(costs.min_gather_block), blocks_of(costs.min_gather_block)},
           {"small", blocks_of(1)}}};
}

Scheme scheme_of(const Shape& sender, const Shape& receiver, Side second, const Costs& costs,
                 const Preferences& preferences) {
  if (preferences.scheme == Scheme::whole)
    return sender.contiguous && receiver.contiguous ? Scheme::none : Scheme::whole;
  if (shares_the_work(costs, preferences.scheme)) return plan_packets(sender, receiver).scheme;
  const Plan plan = select_plan(sender, receiver, second, costs, preferences.scheme);
  // A sender that cannot lead passes over the advert, and leaves the choice to the receiver.
  if (plan.path == Path::write || plan.path == Path::packets) return plan.scheme;
  return select_plan(sender, receiver, Side::receiver, costs, preferences.scheme).scheme;
}

}  // namespace

Table protocol_table(const std::vector<Trial>& trials, const system::Settings& settings) {
  Table table{
      "protocols", "The protocol of a contiguous message", {"transport", "size", "sender first", "receiver first"}};
  const Preferences preferences{settings.protocol, settings.scheme};
  for (const Trial& trial : trials) {
    if (!trial.works) continue;
    Costs costs = trial.costs;
    costs.eager_limit = settings.eager_limit.value_or(costs.eager_limit);
    costs.hybrid_limit = settings.hybrid_limit.value_or(costs.hybrid_limit);
    const auto add = [&](const std::string& sizes, std::size_t size) {
      const auto protocol = [&](bool has_advert) {
        return std::string(name_of(select_protocol({.size = size, .has_advert = has_advert}, costs, preferences)));
      };
      const bool is_adverted = settings.adverts && size >= smallest_advert(costs, preferences);
      table.rows.push_back({trial.name, sizes, protocol(false), protocol(is_adverted)});
    };
    const std::size_t largest_limit = std::max(costs.eager_limit, costs.hybrid_limit);
    add("up to " + size_text(costs.eager_limit), costs.eager_limit);
    if (largest_limit > costs.eager_limit) add("up to " + size_text(largest_limit), largest_limit);
    add("larger", largest_limit + 1);
  }
  return table;
}

Table scheme_table(const std::vector<Trial>& trials, const system::Settings& settings) {
  Table table{"schemes",
              "The scheme of a large message, by each side's blocks (sender first / receiver first, where they differ)",
              {"transport", "from", "to contiguous", "to large", "to medium", "to small"}};
  const Preferences preferences{settings.protocol, settings.scheme};
  for (const Trial& trial : trials) {
    if (!trial.works) continue;
    const auto classes = block_classes(trial.costs, preferences);
    for (const BlockClass& sender : classes) {
      // Where one length divides the blocks, none is medium.
      if (sender.name.starts_with("medium") && trial.costs.min_gather_block >= trial.costs.min_remote_block) continue;
      std::vector<std::string>& row = table.rows.emplace_back(std::vector{trial.name, sender.name});
      for (const BlockClass& receiver : classes) {
        const Scheme sender_first = scheme_of(sender.shape, receiver.shape, Side::receiver, trial.costs, preferences);
        const Scheme receiver_first = scheme_of(sender.shape, receiver.shape, Side::sender, trial.costs, preferences);
        std::string& cell = row.emplace_back(name_of(sender_first));
        if (receiver_first != sender_first && settings.adverts) cell.append(" / ").append(name_of(receiver_first));
      }
    }
  }
  return table;
}

Table algorithm_table(const system::Settings& settings) {
  Table table{"algorithms",
              "The algorithm of a collective: the first that applies, and that its arguments allow",
              {"collective", "where", "ranks", "size", "algorithm"}};
  constexpr std::array scopes{"one host", "hosts of several ranks", "anywhere"};
  for (std::size_t index = 0; index < system::collective_names.size(); ++index) {
    const std::string name(system::collective_names[index]);
    if (const auto& forced = settings.algorithms[index])
      table.rows.push_back({name, "as forced", "any", "any", std::string(name_of(*forced))});
    for (const collectives::Rule& rule : collectives::rules_for(static_cast<system::Collective>(index))) {
      std::string size = "any";
      if (rule.most_bytes != SIZE_MAX) size = "up to " + size_text(rule.most_bytes);
      if (rule.least_bytes != 0) size = "from " + size_text(rule.least_bytes);
      if (rule.most_bytes_each != SIZE_MAX) size = "up to " + size_text(rule.most_bytes_each) + " a rank";
      table.rows.push_back({name, scopes.at(static_cast<std::size_t>(rule.scope)),
                            rule.most_ranks == INT_MAX ? "any" : "up to " + std::to_string(rule.most_ranks), size,
                            std::string(name_of(rule.algorithm))});
    }
  }
  return table;
}

}  // namespace verbatim::tools
