// Steps that pack or unpack every rank's block. Place i of `packed` is for the rank `rank_at(i)`.
#pragma once

#include "lib/collectives/blocks.hpp"
#include "lib/collectives/schedule.hpp"

namespace verbatim::collectives {

void pack_blocks(Schedule& schedule, int size, const Blocks& blocks, const Buffer& packed, auto rank_at) {
  schedule.call(packed.size(), [=] {
    std::byte* place = packed.data();
    for (int at = 0; at < size; ++at) {
      const Buffer block = blocks[rank_at(at)];
      block.pack(0, {std::exchange(place, place + block.size()), block.size()});
    }
  });
}

void unpack_blocks(Schedule& schedule, int size, const Buffer& packed, const Blocks& blocks, auto rank_at) {
  schedule.call(packed.size(), [=] {
    const std::byte* place = packed.data();
    for (int at = 0; at < size; ++at) {
      const Buffer block = blocks[rank_at(at)];
      block.unpack(0, {std::exchange(place, place + block.size()), block.size()});
    }
  });
}

}  // namespace verbatim::collectives
