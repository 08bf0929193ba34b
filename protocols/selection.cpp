#include "protocols/selection.hpp"

namespace verbatim::protocols {
namespace {

bool forces_one_sided_scheme(const Preferences& preferences) {
  return preferences.scheme == Scheme::gather || preferences.scheme == Scheme::scatter ||
         preferences.scheme == Scheme::direct;
}

bool is_legal(Protocol protocol, const SendFacts& send) {
  switch (protocol) {
    case Protocol::eager: return send.has_credit;
    case Protocol::hybrid: return send.size > 0 && send.has_staging && !send.synchronous;
    case Protocol::receiver: return send.size > 0 && send.has_advert;
    case Protocol::sender: return true;
  }
  return false;
}

bool has_large_blocks(const Shape& shape, const Costs& costs) {
  return shape.contiguous || shape.mean_block >= costs.min_gather_block;
}

Plan in_place(const Shape& sender, const Shape& receiver, Side mover) {
  Plan plan{.path = mover == Side::sender ? Path::write : Path::read};
  if (sender.contiguous && receiver.contiguous) return plan;
  if (mover == Side::sender) {
    plan.scheme = receiver.contiguous ? Scheme::gather : Scheme::direct;
  } else {
    plan.scheme = sender.contiguous ? Scheme::scatter : Scheme::direct;
  }
  return plan;
}

constexpr Plan gather_to_staging{.path = Path::write_to_staging, .scheme = Scheme::gather};
constexpr Plan scatter_from_staging{.path = Path::read_from_staging, .scheme = Scheme::scatter};

}  // namespace

Protocol select_protocol(const SendFacts& send, const Costs& costs, const Preferences& preferences) {
  if (preferences.protocol && is_legal(*preferences.protocol, send)) return *preferences.protocol;

  // Eager and hybrid pack the message, which a forced scheme may rule out.
  const bool may_pack = send.contiguous || send.size == 0 || !forces_one_sided_scheme(preferences);
  if (may_pack && send.size <= costs.eager_limit && is_legal(Protocol::eager, send)) return Protocol::eager;
  if (is_legal(Protocol::receiver, send)) return Protocol::receiver;
  const bool is_medium = send.size > costs.eager_limit && send.size <= costs.hybrid_limit;
  if (may_pack && is_medium && costs.one_sided && is_legal(Protocol::hybrid, send)) return Protocol::hybrid;
  return Protocol::sender;
}

std::size_t smallest_advert(const Costs& costs, const Preferences& preferences) {
  if (!preferences.protocol) return costs.eager_limit + 1;
  return preferences.protocol == Protocol::receiver ? 1 : SIZE_MAX;
}

bool layout_pays(std::size_t mean_block, const Costs& costs, const Preferences& preferences) {
  return preferences.scheme ? preferences.scheme == Scheme::direct : mean_block >= costs.min_remote_block;
}

Shape shape_of(const datatype::Buffer& buffer, const Costs& costs, const Preferences& preferences) {
  Shape shape{.mean_block = buffer.mean_block(), .contiguous = buffer.is_contiguous()};
  shape.reachable = buffer.size() > 0 && (shape.contiguous || layout_pays(shape.mean_block, costs, preferences));
  return shape;
}

Plan plan_packets(const Shape& sender, const Shape& receiver) {
  return {.scheme = sender.contiguous && receiver.contiguous ? Scheme::none : Scheme::pipeline};
}

Plan plan_alone(const Shape& sender, const Shape& receiver, Side mover, const Costs& costs,
                const Preferences& preferences) {
  Plan plan = in_place(sender, receiver, mover);
  const Shape& own = mover == Side::sender ? sender : receiver;
  plan.mover_packs =
      preferences.scheme ? preferences.scheme == Scheme::pipeline && !own.contiguous : !has_large_blocks(own, costs);
  if (plan.mover_packs) plan.scheme = Scheme::pipeline;
  return plan;
}

Plan select_plan(const Shape& sender, const Shape& receiver, Side second, const Costs& costs,
                 const Preferences& preferences) {
  if (!sender.contiguous || !receiver.contiguous) {
    if (preferences.scheme == Scheme::pipeline) return plan_packets(sender, receiver);
    if (preferences.scheme == Scheme::gather) {
      return receiver.reachable ? in_place(sender, receiver, Side::sender) : gather_to_staging;
    }
    if (preferences.scheme == Scheme::scatter) {
      return sender.reachable ? in_place(sender, receiver, Side::receiver) : scatter_from_staging;
    }
  }

  // Best is a plan that needs nothing more from the side that came first.
  if ((second == Side::sender ? receiver : sender).reachable) {
    return plan_alone(sender, receiver, second, costs, preferences);
  }
  if (receiver.reachable && has_large_blocks(sender, costs)) return in_place(sender, receiver, Side::sender);
  if (sender.reachable && has_large_blocks(receiver, costs)) return in_place(sender, receiver, Side::receiver);
  if (!sender.contiguous) {
    if (has_large_blocks(sender, costs)) return gather_to_staging;
    if (has_large_blocks(receiver, costs)) return scatter_from_staging;
  }
  return plan_packets(sender, receiver);
}

bool shares_the_work(const Costs& costs, const Preferences& preferences) {
  return costs.patience && !forces_one_sided_scheme(preferences);
}

}  // namespace verbatim::protocols
