// The aggregator's data plane: what one packet does to one slot. It is C, so that the XDP program and the UDP server
// run the same code. As in a switch, memory is fixed, there are only integers, and a packet's work is bounded.
//
// The workers of a job cut their data into blocks, and deal those round the job's slots. A slot adds up one block in
// each round, and its result permits the next. It keeps two rounds, so a worker that lost a result can ask again.
#pragma once

#include <stdint.h>

#define VERBATIM_INLINE static inline __attribute__((always_inline))

enum { wire_magic = 0x31474156, block_bytes = 1024, most_workers = 64, most_job_slots = 1024, most_jobs = 256 };

enum PacketKind {
  kind_contribution,
  kind_result,
  kind_stale,  ///< The allocation is no longer the job's. It is only a header.
  // The rest are for the control plane.
  kind_report,
  kind_grant,
  kind_leave,
  kind_question,
  kind_status,
};

/// Workers turn the other operators into these, by flipping bits.
enum LaneOperation { add_32, add_64, max_32, max_64, or_bits, xor_bits };

struct Header {
  uint32_t magic;
  uint8_t kind;
  uint8_t operation;
  uint8_t worker;
  uint8_t workers;
  uint32_t job;
  uint32_t slot;  ///< Among the job's own.
  uint64_t secret;
  uint64_t epoch;  ///< Names an allocation. A later one, of any job, has a higher number.
  uint64_t round;
};

union Block {
  uint32_t narrow[block_bytes / 4];
  uint64_t wide[block_bytes / 8];
};

struct DataPacket {
  struct Header header;
  union Block block;
};

struct Sum {
  uint64_t round;
  uint64_t workers_seen;
  union Block block;
};

struct Slot {
  uint64_t epoch;
  uint64_t number;  ///< Among the slots of that allocation.
  struct Sum sums[2];
};

/// Where a job's slots really are. An unused one has the epoch 0.
struct Allocation {
  uint64_t secret;
  uint64_t epoch;
  uint32_t workers;
  uint32_t slots;
  uint32_t physical[most_job_slots];
};

enum Verdict { verdict_drop, verdict_answer_sender, verdict_answer_all };

VERBATIM_INLINE int is_well_formed(const struct Header* header) {
  return header->job < most_jobs && header->slot < most_job_slots && header->workers <= most_workers &&
         header->worker < header->workers && header->operation <= xor_bits && header->epoch != 0 && header->round != 0;
}

VERBATIM_INLINE int is_current(const struct Header* header, const struct Allocation* allocation) {
  return header->secret == allocation->secret && header->epoch == allocation->epoch &&
         header->workers == allocation->workers && header->slot < allocation->slots;
}

VERBATIM_INLINE void copy_block(union Block* to, const union Block* from) {
  // BPF has no memcpy, so the compiler must not see one here.
  for (int lane = 0; lane < block_bytes / 8; ++lane) ((volatile uint64_t*)to->wide)[lane] = from->wide[lane];
}

/// All ones if the top bit is set. The compiler must not see that, or it would make a branch of its use.
VERBATIM_INLINE uint64_t sign_of(uint64_t word) {
  uint64_t mask = (uint64_t)((int64_t)word >> 63);
#ifdef __bpf__
  __asm__("" : "+r"(mask));
#endif
  return mask;
}

VERBATIM_INLINE void combine_blocks(int operation, union Block* sum, const union Block* term) {
#define VERBATIM_EACH_LANE(lanes, formula)                                     \
  for (unsigned lane = 0; lane < block_bytes / sizeof sum->lanes[0]; ++lane) { \
    const uint64_t a = sum->lanes[lane], b = term->lanes[lane];                \
    sum->lanes[lane] = formula;                                                \
  }                                                                            \
  break
  switch (operation) {
    case add_32: VERBATIM_EACH_LANE(narrow, (uint32_t)(a + b));
    case add_64: VERBATIM_EACH_LANE(wide, a + b);
    // The borrow of b - a picks the larger. A branch in each lane would be too many paths for BPF's verifier.
    case max_32: VERBATIM_EACH_LANE(narrow, (uint32_t)(b ^ ((a ^ b) & sign_of(b - a))));
    case max_64: VERBATIM_EACH_LANE(wide, b ^ ((a ^ b) & sign_of((~b & a) | (~(b ^ a) & (b - a)))));
    case or_bits: VERBATIM_EACH_LANE(wide, a | b);
    default: VERBATIM_EACH_LANE(wide, a ^ b);
  }
#undef VERBATIM_EACH_LANE
}

/// Adds a current contribution to its slot. Unless it is to be dropped, the packet has become the result.
VERBATIM_INLINE enum Verdict add_to_slot(struct Slot* slot, struct DataPacket* packet) {
  const struct Header* header = &packet->header;
  // A packet that was under way while its slot changed hands is turned away here. So no sum mixes two allocations,
  // whenever the tables change, and nobody has to clear a slot.
  if (slot->epoch < header->epoch) {
    slot->epoch = header->epoch;
    slot->number = header->slot;
    slot->sums[0].round = slot->sums[1].round = 0;
  }
  struct Sum* sum = header->round % 2 ? &slot->sums[1] : &slot->sums[0];
  if (slot->epoch != header->epoch || slot->number != header->slot || header->round < sum->round) return verdict_drop;

  const uint64_t own = (uint64_t)1 << header->worker % most_workers;
  const uint64_t all = ~(uint64_t)0 >> (unsigned)(most_workers - header->workers) % most_workers;
  const int is_first = header->round > sum->round, is_repeat = !is_first && (sum->workers_seen & own) != 0;
  if (is_first) {
    sum->round = header->round;
    sum->workers_seen = 0;
    copy_block(&sum->block, &packet->block);
  } else if (!is_repeat) {
    combine_blocks(header->operation, &sum->block, &packet->block);
  }
  sum->workers_seen |= own;
  if (sum->workers_seen != all) return verdict_drop;
  copy_block(&packet->block, &sum->block);
  packet->header.kind = kind_result;
  return is_repeat ? verdict_answer_sender : verdict_answer_all;
}
