#include "protocols/aggregation/data_plane.hpp"

namespace verbatim::aggregation {

SoftwarePlane::Outcome SoftwarePlane::process(DataPacket& contribution) {
  Header& header = contribution.header;
  if (!is_well_formed(&header) || header.job >= allocations.size()) return {};
  const Allocation& allocation = allocations[header.job];
  if (!is_current(&header, &allocation)) {
    header.kind = kind_stale;
    return {verdict_answer_sender, sizeof header};
  }
  return {add_to_slot(&slots[allocation.physical[header.slot]], &contribution), sizeof contribution, true};
}

}  // namespace verbatim::aggregation
