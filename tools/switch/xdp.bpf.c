// The data plane in the kernel. It turns a contribution into its result in place, and sends that back out of the same
// interface. All other packets go on to the host.
#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <linux/in.h>
#include <linux/ip.h>
#include <linux/udp.h>

// These need the kernel's types.
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#include "protocols/aggregation/slot.h"
#include "tools/switch/xdp_maps.h"

struct LockedSlot {
  struct bpf_spin_lock lock;
  struct Slot slot;
};

/// Where a worker last sent from.
struct Worker {
  uint8_t mac[ETH_ALEN];
  uint16_t port;
  uint32_t address;
};

struct Copies {
  uint64_t epoch;
  uint64_t round;
  uint32_t slot;
  uint32_t count;
};

#define MAP(name, kind, Value, count)  \
  struct {                             \
    __uint(type, BPF_MAP_TYPE_##kind); \
    __type(key, uint32_t);             \
    __type(value, struct Value);       \
    __uint(max_entries, count);        \
  } name SEC(".maps")
MAP(listener, ARRAY, Listener, 1);
MAP(allocations, ARRAY, Allocation, most_jobs);
MAP(workers, ARRAY, Worker, (most_jobs * most_workers));
MAP(slots, ARRAY, LockedSlot, 1);  // The loader sets how many.
MAP(last_copies, PERCPU_ARRAY, Copies, 1);

// XDP can copy a packet only by broadcasting it over a map of devices. So these list our interface once for each
// worker, with a program that addresses the copy.
#define PORTS(width)                                   \
  struct {                                             \
    __uint(type, BPF_MAP_TYPE_DEVMAP);                 \
    __uint(key_size, sizeof(uint32_t));                \
    __uint(value_size, sizeof(struct bpf_devmap_val)); \
    __uint(max_entries, width);                        \
  } ports_##width SEC(".maps")
PORTS(2);
PORTS(4);
PORTS(8);
PORTS(16);
PORTS(32);
PORTS(64);

struct Frame {
  struct ethhdr* ethernet;
  struct iphdr* ip;
  struct udphdr* udp;
  struct DataPacket* packet;
};

/// Returns whether the frame is long enough for a block.
VERBATIM_INLINE int locate(const struct xdp_md* context, struct Frame* frame) {
  frame->ethernet = (struct ethhdr*)(long)context->data;
  frame->ip = (struct iphdr*)(frame->ethernet + 1);
  frame->udp = (struct udphdr*)(frame->ip + 1);
  frame->packet = (struct DataPacket*)(frame->udp + 1);
  return (void*)(frame->packet + 1) <= (void*)(long)context->data_end;
}

VERBATIM_INLINE void address_to(const struct Frame* frame, const struct Worker* worker, uint16_t size) {
  __builtin_memcpy(frame->ethernet->h_dest, worker->mac, ETH_ALEN);
  frame->udp->dest = worker->port;
  frame->udp->len = bpf_htons(sizeof(struct udphdr) + size);
  frame->udp->check = 0;
  struct iphdr* ip = frame->ip;
  ip->daddr = worker->address;
  ip->tot_len = bpf_htons(sizeof *ip + sizeof(struct udphdr) + size);
  ip->ttl = 64;
  ip->check = 0;
  uint32_t sum = 0;
  for (unsigned at = 0; at < sizeof *ip / 2; ++at) sum += ((volatile uint16_t*)ip)[at];
  sum = (sum & 0xffff) + (sum >> 16);
  ip->check = (uint16_t)~(sum + (sum >> 16));
}

VERBATIM_INLINE int is_contribution(const struct Frame* frame) {
  const uint32_t first = 0;
  const struct Listener* own = bpf_map_lookup_elem(&listener, &first);
  const struct iphdr* ip = frame->ip;
  const int is_whole = ip->ihl == sizeof *ip / 4 && (ip->frag_off & bpf_htons(0x3fff)) == 0;
  return own && frame->ethernet->h_proto == bpf_htons(ETH_P_IP) && is_whole && ip->protocol == IPPROTO_UDP &&
         (own->address == 0 || ip->daddr == own->address) && frame->udp->dest == own->port &&
         frame->udp->len == bpf_htons(sizeof(struct udphdr) + sizeof(struct DataPacket)) &&
         frame->packet->header.magic == wire_magic && frame->packet->header.kind == kind_contribution;
}

VERBATIM_INLINE int broadcast(uint8_t count) {
  if (count <= 2) return (int)bpf_redirect_map(&ports_2, 0, BPF_F_BROADCAST);
  if (count <= 4) return (int)bpf_redirect_map(&ports_4, 0, BPF_F_BROADCAST);
  if (count <= 8) return (int)bpf_redirect_map(&ports_8, 0, BPF_F_BROADCAST);
  if (count <= 16) return (int)bpf_redirect_map(&ports_16, 0, BPF_F_BROADCAST);
  if (count <= 32) return (int)bpf_redirect_map(&ports_32, 0, BPF_F_BROADCAST);
  return (int)bpf_redirect_map(&ports_64, 0, BPF_F_BROADCAST);
}

SEC("xdp")
int aggregate(struct xdp_md* context) {
  struct Frame frame;
  if (!locate(context, &frame) || !is_contribution(&frame)) return XDP_PASS;
  struct Header* header = &frame.packet->header;
  const uint32_t job = header->job;
  const struct Allocation* allocation = bpf_map_lookup_elem(&allocations, &job);
  if (!allocation || !is_well_formed(header)) return XDP_DROP;

  struct Worker sender = {.port = frame.udp->source, .address = frame.ip->saddr};
  __builtin_memcpy(sender.mac, frame.ethernet->h_source, ETH_ALEN);
  __builtin_memcpy(frame.ethernet->h_source, frame.ethernet->h_dest, ETH_ALEN);
  frame.ip->saddr = frame.ip->daddr;
  frame.udp->source = frame.udp->dest;
  if (!is_current(header, allocation)) {
    header->kind = kind_stale;
    address_to(&frame, &sender, sizeof *header);
    return bpf_xdp_adjust_tail(context, -block_bytes) == 0 ? XDP_TX : XDP_DROP;
  }

  const uint32_t physical = allocation->physical[*(volatile uint32_t*)&header->slot % most_job_slots];
  const uint32_t member = job * most_workers + header->worker;
  struct LockedSlot* slot = bpf_map_lookup_elem(&slots, &physical);
  struct Worker* worker = bpf_map_lookup_elem(&workers, &member);
  if (!slot || !worker) return XDP_DROP;
  *worker = sender;
  bpf_spin_lock(&slot->lock);
  const enum Verdict verdict = add_to_slot(&slot->slot, frame.packet);
  bpf_spin_unlock(&slot->lock);
  if (verdict == verdict_drop) return XDP_DROP;
  if (verdict == verdict_answer_all) return broadcast(header->workers);
  address_to(&frame, &sender, sizeof *frame.packet);
  return XDP_TX;
}

/// The copies are all alike. But a processor sends those of one result in a row, so it counts them.
SEC("xdp/devmap")
int address_copy(struct xdp_md* context) {
  const uint32_t first = 0;
  struct Copies* copies = bpf_map_lookup_elem(&last_copies, &first);
  struct Frame frame;
  if (!copies || !locate(context, &frame)) return XDP_DROP;
  const struct Header* header = &frame.packet->header;
  if (copies->epoch != header->epoch || copies->round != header->round || copies->slot != header->slot) {
    *copies = (struct Copies){header->epoch, header->round, header->slot, 0};
  }
  const uint32_t index = copies->count++, member = header->job * most_workers + index;
  const struct Worker* worker = bpf_map_lookup_elem(&workers, &member);
  if (index >= header->workers || !worker) return XDP_DROP;
  address_to(&frame, worker, sizeof *frame.packet);
  return XDP_PASS;
}
