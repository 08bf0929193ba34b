#include "lib/transport/verbs/staging_pool.hpp"

#include <algorithm>
#include <bit>

namespace verbatim::transport::verbs {
namespace {

constexpr std::size_t units_per_slab = 64;
constexpr std::size_t usual_slab = 1U << 20U;
/// Keeps every unit aligned to a cache line.
constexpr std::size_t slab_step = units_per_slab * 64;

/// For 1 to 64 bits.
std::uint64_t low_bits(std::size_t count) { return ~std::uint64_t{0} >> (units_per_slab - count); }

std::size_t units_in(std::size_t size, std::size_t unit) { return std::max<std::size_t>((size + unit - 1) / unit, 1); }

}  // namespace

std::optional<protocols::Staging> StagingPool::Slab::take(std::size_t size) {
  const std::size_t units = units_in(size, unit);
  for (std::size_t first = 0; first + units <= units_per_slab;) {
    const std::uint64_t wanted = low_bits(units) << first;
    if ((taken & wanted) == 0) {
      taken |= wanted;
      return protocols::Staging{memory.data() + first * unit, size, protocols::RemoteKey{memory.region->rkey}};
    }
    first = std::bit_width(taken & wanted);
    if (first < units_per_slab) first += std::countr_one(taken >> first);
  }
  return std::nullopt;
}

std::optional<protocols::Staging> StagingPool::acquire(std::size_t size) {
  if (size > budget_) return std::nullopt;
  for (Slab& slab : slabs_) {
    if (auto staging = slab.take(size)) return staging;
  }
  if (!grow(size)) return std::nullopt;
  return slabs_.back().take(size);
}

bool StagingPool::grow(std::size_t size) {
  const std::size_t needed = units_in(size, slab_step) * slab_step;
  if (needed > budget_ - held_) {
    // Empty slabs are all too small for this request, so they make way.
    std::erase_if(slabs_, [](const Slab& slab) { return slab.taken == 0; });
    held_ = 0;
    for (const Slab& slab : slabs_) held_ += slab.memory.pages.size();
    if (needed > budget_ - held_) return false;
  }
  const std::size_t bytes = std::max(needed, std::min(usual_slab, budget_ - held_) / slab_step * slab_step);
  auto memory = device_.try_allocate(
      bytes, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | device_.data_ordering());
  if (!memory) return false;
  slabs_.push_back({std::move(*memory), bytes / units_per_slab});
  held_ += bytes;
  return true;
}

void StagingPool::release(const protocols::Staging& staging) {
  for (Slab& slab : slabs_) {
    if (!contains(slab.memory.range(), {address_of(staging.data), 1})) continue;
    const std::size_t first = (staging.data - slab.memory.data()) / slab.unit;
    slab.taken &= ~(low_bits(units_in(staging.size, slab.unit)) << first);
    return;
  }
}

const ibv_mr* StagingPool::region_of(Range range) const {
  for (const Slab& slab : slabs_) {
    if (contains(slab.memory.range(), range)) return slab.memory.region.get();
  }
  return nullptr;
}

}  // namespace verbatim::transport::verbs
