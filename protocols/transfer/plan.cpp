#include "protocols/transfer/plan.hpp"

#include <algorithm>
#include <bit>

namespace verbatim::protocols {

namespace {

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

bool forces_rdma(ForcedScheme forced) {
  return forced == Scheme::gather || forced == Scheme::scatter || forced == Scheme::direct;
}

bool layout_pays(std::size_t mean_block, const Costs& costs, ForcedScheme forced) {
  return forced ? forced == Scheme::direct : mean_block >= costs.min_remote_block;
}

Shape shape_of(const datatype::Buffer& buffer, const Costs& costs, ForcedScheme forced) {
  Shape shape{
      .mean_block = buffer.mean_block(), .contiguous = buffer.is_contiguous(), .is_on_device = buffer.is_on_device()};
  shape.reachable = buffer.size() > 0 && (shape.contiguous || layout_pays(shape.mean_block, costs, forced));
  return shape;
}

Plan plan_packets(const Shape& sender, const Shape& receiver) {
  return {.scheme = sender.contiguous && receiver.contiguous ? Scheme::none : Scheme::pipeline};
}

Plan plan_mapped(const datatype::Buffer& own, const datatype::Buffer& mapped, Side mover) {
  return {.path = mover == Side::sender ? Path::write : Path::read,
          .scheme = own.is_contiguous() && mapped.is_contiguous() ? Scheme::none : Scheme::direct};
}

Plan plan_alone(const Shape& sender, const Shape& receiver, Side mover, const Costs& costs, ForcedScheme forced) {
  Plan plan = in_place(sender, receiver, mover);
  const Shape& own = mover == Side::sender ? sender : receiver;
  plan.mover_packs = forced ? forced == Scheme::pipeline && !own.contiguous : !has_large_blocks(own, costs);
  if (plan.mover_packs) plan.scheme = Scheme::pipeline;
  return plan;
}

Plan select_plan(const Shape& sender, const Shape& receiver, Side second, const Costs& costs, ForcedScheme forced) {
  if (!sender.contiguous || !receiver.contiguous) {
    if (forced == Scheme::pipeline) return plan_packets(sender, receiver);
    if (forced == Scheme::gather) {
      return receiver.reachable ? in_place(sender, receiver, Side::sender) : gather_to_staging;
    }
    if (forced == Scheme::scatter) {
      return sender.reachable ? in_place(sender, receiver, Side::receiver) : scatter_from_staging;
    }
  }

  // Best is a plan that needs nothing more from the side that came first.
  if ((second == Side::sender ? receiver : sender).reachable) {
    return plan_alone(sender, receiver, second, costs, forced);
  }
  if (receiver.reachable && has_large_blocks(sender, costs)) return in_place(sender, receiver, Side::sender);
  if (sender.reachable && has_large_blocks(receiver, costs)) return in_place(sender, receiver, Side::receiver);
  if (!sender.contiguous) {
    if (has_large_blocks(sender, costs)) return gather_to_staging;
    if (has_large_blocks(receiver, costs)) return scatter_from_staging;
  }
  return plan_packets(sender, receiver);
}

bool shares_the_work(const Costs& costs, ForcedScheme forced) { return costs.patience && !forces_rdma(forced); }

std::size_t fragment_size(const Costs& costs, std::size_t header_size, std::size_t message_size) {
  // Whole cache lines keep every fragment as well aligned as the first.
  const std::size_t most = (costs.max_packet - header_size) / 64 * 64;
  if (costs.min_fragment == 0) return most;
  // Nothing overlaps the first fragment's packing, and each fragment has a fixed cost. The best size lies near the
  // geometric mean of the smallest and the whole.
  const std::size_t balanced = costs.min_fragment << std::bit_width(message_size / costs.min_fragment / 2) / 2;
  return std::min(balanced, most);
}

}  // namespace verbatim::protocols
