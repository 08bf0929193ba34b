#include "lib/collectives/host/forest.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "lib/collectives/flat/tree.hpp"

namespace verbatim::collectives::host {
namespace {

/// The sum of a subtree of the pairing, in which a corner of the hypercube is two positions wide.
struct Sum {
  int position;
  int width;
  int member;
  int index;
};

/// Replaces the sums by those that are left once all siblings have been merged, which are then `member`'s.
Fold merge_siblings(std::vector<Sum>& sums, int member) {
  std::ranges::sort(sums, {}, &Sum::position);
  Fold fold;
  std::vector<Sum> stack;
  for (Sum sum : sums) {
    Fold::Step& step = fold.steps.emplace_back(Fold::Step{sum.member, sum.index, 0});
    fold.depth = std::max(fold.depth, static_cast<int>(stack.size()) + 1);
    for (; !stack.empty() && stack.back().width == sum.width && (stack.back().position ^ sum.position) == sum.width;
         ++step.merges) {
      sum.position -= sum.width;
      sum.width *= 2;
      stack.pop_back();
    }
    stack.push_back({sum.position, sum.width, member, static_cast<int>(stack.size())});
  }
  sums = std::move(stack);
  fold.sums = static_cast<int>(sums.size());
  return fold;
}

/// Each member's parent, which has a lower rank, or -1.
std::vector<int> choose_parents(std::span<const Place> places) {
  // A member reads so many posts at once, and fewer if they are far away.
  constexpr std::size_t most_near = 16, most_far = 8;
  std::vector<int> parents(places.size(), -1), leaders(places.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto group_by = [&](auto key_of, std::size_t largest) {
    std::map<int, std::vector<int>> groups;
    std::erase_if(leaders, [&](int member) {
      if (key_of(member) < 0) return false;
      std::vector<int>& group = groups[key_of(member)];
      if (group.size() == largest) group.clear();
      group.push_back(member);
      if (group.size() > 1) parents[member] = group.front();
      return group.size() > 1;
    });
  };
  for (std::size_t level = 0; level < Place().size() && leaders.size() > most_far; ++level) {
    const auto part_of = [&](int member) { return places[member][level]; };
    const bool are_together = std::ranges::count(leaders, part_of(0), part_of) == std::ssize(leaders);
    if (!are_together) group_by(part_of, most_near);
  }
  while (leaders.size() > most_near) group_by([](int /*member*/) { return 0; }, most_far);
  return parents;
}

}  // namespace

Forest::Forest(std::span<const Place> places, int own) {
  const int size = static_cast<int>(places.size());
  const std::vector<int> parents = choose_parents(places);
  parent = parents[own];
  for (int member = 0; member < size; ++member) {
    if (parents[member] < 0) tops.push_back(member);
    if (parents[member] == own) children.push_back(member);
  }
  is_flat = tops.size() == places.size();

  const flat::Hypercube cube(size);
  std::vector<Sum> operands, at_tops;
  std::vector<std::vector<Sum>> gathered(size);
  for (int member = size - 1; member >= 0; --member) {
    const bool is_paired = cube.is_paired(member);
    operands.push_back({is_paired ? member : 2 * cube.corner_of(member), is_paired ? 1 : 2, member, 0});
    std::vector<Sum>& sums = gathered[member];
    sums.push_back(operands.back());
    Fold fold = merge_siblings(sums, member);
    if (member == own) of_subtree = std::move(fold);
    std::vector<Sum>& above = parents[member] < 0 ? at_tops : gathered[parents[member]];
    above.insert(above.end(), sums.begin(), sums.end());
  }
  of_tops = merge_siblings(at_tops, own);
  of_all = merge_siblings(operands, own);
}

}  // namespace verbatim::collectives::host
