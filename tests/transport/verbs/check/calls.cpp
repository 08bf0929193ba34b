// Stands in for the functions of libibverbs. Those that its header inlines go through a table in the context.
#include <arpa/inet.h>
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <cstdlib>
#include <mutex>
#include <random>
#include <span>
#include <utility>

#pragma GCC visibility push(default)
#include <infiniband/verbs.h>
#pragma GCC visibility pop

#include "tests/transport/verbs/check/check.hpp"
#include "tests/transport/verbs/check/model.hpp"

#define REAL(call) real_function<decltype(&(call))>(#call)

namespace verbatim::tests::check {
namespace {

template <class Pointer>
Pointer real_function(const char* name) {
  static void* const library = ::dlopen("libibverbs.so.1", RTLD_NOW);
  return reinterpret_cast<Pointer>(::dlsym(library, name));
}

void forbid_userfaultfd() {
  std::array<sock_filter, 4> rules{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_userfaultfd, 0, 1),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog filter{rules.size(), rules.data()};
  require(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0,
          "cannot forbid userfaultfd");
}

struct Layer {
  Layer() {
    if (poses_as("no-userfaultfd")) forbid_userfaultfd();
  }
  ~Layer() { require(live_objects == 0, "an object was not destroyed before exit"); }

  std::recursive_mutex mutex;
  Model model;
  ibv_context_ops real_table{};
  decltype(verbs_context::query_port) real_query_port = nullptr;
  std::map<std::string, int, std::less<>> counts;
  std::string failing_call;
  int failing_use = 0;
  Port port_after_failure = Port::stays_up;
  Port port = Port::stays_up;
  Port reported_port = Port::stays_up;
  int live_objects = 0;
} layer;

/// Holds the layer's lock for one call, and decides whether that call fails.
class Call {
 public:
  explicit Call(const char* name) : lock_(layer.mutex) {
    auto count = layer.counts.find(name);
    if (count == layer.counts.end()) count = layer.counts.emplace(name, 0).first;
    ++count->second;
    fails_ = layer.failing_call == name && (layer.failing_use == 0 || layer.failing_use == count->second);
    if (fails_) layer.port = layer.port_after_failure;
    if (fails_) errno = ENOMEM;
  }
  bool fails() const { return fails_; }

  template <class Object, class... Parameters, class... Arguments>
  Object* create(Object* (*real)(Parameters...), Arguments... arguments) const {
    Object* object = fails_ ? nullptr : real(arguments...);
    if (object != nullptr) ++layer.live_objects;
    return object;
  }

 private:
  std::scoped_lock<std::recursive_mutex> lock_;
  bool fails_;
};

template <class Object>
int destroy(int (*real)(Object*), Object* object) {
  const std::scoped_lock lock(layer.mutex);
  if constexpr (requires { layer.model.remove(object); }) layer.model.remove(object);
  require(real(object) == 0, "an object was destroyed while another was using it");
  --layer.live_objects;
  return 0;
}

template <class Queue, class Request>
int post(const char* name, int (*real)(Queue*, Request*, Request**), Queue* queue, Request* chain, Request** refused) {
  const Call call(name);
  *refused = chain;
  if (call.fails()) return ENOMEM;
  for (const Request* request = chain; request != nullptr; request = request->next) layer.model.post(queue, *request);
  return real(queue, chain, refused);
}

int poll_completions(ibv_cq* queue, int most, ibv_wc* completions) {
  const Call call("ibv_poll_cq");
  const int count = call.fails() ? -1 : layer.real_table.poll_cq(queue, most, completions);
  for (ibv_wc& completion : std::span(completions, std::max(count, 0))) {
    if (completion.status == IBV_WC_SUCCESS) {
      layer.model.complete(completion);
    } else {
      // An adapter leaves the other fields undefined.
      completion.opcode = IBV_WC_LOCAL_INV;
      completion.byte_len = completion.imm_data = UINT32_MAX;
    }
  }
  return count;
}

/// The receiver drops a datagram with the wrong key, and the sender sees it complete.
void perhaps_lose(ibv_send_wr& datagram) {
  thread_local std::minstd_rand random(std::random_device{}());
  if (random() % 5 == 0) datagram.wr.ud.remote_qkey ^= 1U;
}

void take_over_table(ibv_context* context) {
  layer.real_table = context->ops;
  context->ops.poll_cq = poll_completions;
  context->ops.post_send = [](ibv_qp* queue_pair, ibv_send_wr* chain, ibv_send_wr** refused) {
    if (queue_pair->qp_type == IBV_QPT_UD && poses_as("lost-datagrams")) perhaps_lose(*chain);
    return post("ibv_post_send", layer.real_table.post_send, queue_pair, chain, refused);
  };
  context->ops.post_recv = [](ibv_qp* queue_pair, ibv_recv_wr* chain, ibv_recv_wr** refused) {
    return post("ibv_post_recv", layer.real_table.post_recv, queue_pair, chain, refused);
  };
  context->ops.post_srq_recv = [](ibv_srq* queue, ibv_recv_wr* chain, ibv_recv_wr** refused) {
    return post("ibv_post_srq_recv", layer.real_table.post_srq_recv, queue, chain, refused);
  };
  context->ops.req_notify_cq = [](ibv_cq* queue, int solicited_only) {
    return Call("ibv_req_notify_cq").fails() ? ENOMEM : layer.real_table.req_notify_cq(queue, solicited_only);
  };
  layer.real_query_port = verbs_get_ctx(context)->query_port;
  verbs_get_ctx(context)->query_port = [](ibv_context* queried, std::uint8_t port, ibv_port_attr* found, size_t size) {
    const Call call("ibv_query_port");
    const int error = call.fails() ? ENOMEM : layer.real_query_port(queried, port, found, size);
    if (error == 0 && size >= sizeof *found) layer.model.pose(*found);
    if (std::exchange(layer.reported_port, layer.port) == Port::goes_down) found->state = IBV_PORT_DOWN;
    return error;
  };
}

}  // namespace

void fail_once(const std::string& call, int nth, Port port) {
  const std::scoped_lock lock(layer.mutex);
  layer.counts.clear();
  layer.failing_call = call;
  layer.failing_use = nth;
  layer.port_after_failure = port;
  layer.port = layer.reported_port = Port::stays_up;
}

std::map<std::string, int> call_counts() {
  const std::scoped_lock lock(layer.mutex);
  return {layer.counts.begin(), layer.counts.end()};
}

int live_objects() {
  const std::scoped_lock lock(layer.mutex);
  return layer.live_objects;
}

std::optional<unsigned> access_at(const void* address) {
  const std::scoped_lock lock(layer.mutex);
  return layer.model.access_at(reinterpret_cast<std::uintptr_t>(address));
}

int traffic_class() {
  const std::scoped_lock lock(layer.mutex);
  return layer.model.traffic_class();
}

}  // namespace verbatim::tests::check

using namespace verbatim::tests::check;

ibv_device** ibv_get_device_list(int* count) { return Call(__func__).create(REAL(ibv_get_device_list), count); }

void ibv_free_device_list(ibv_device** list) {
  const std::scoped_lock lock(layer.mutex);
  --layer.live_objects;
  REAL(ibv_free_device_list)(list);
}

ibv_context* ibv_open_device(ibv_device* device) {
  const Call call(__func__);
  ibv_context* context = call.create(REAL(ibv_open_device), device);
  if (context != nullptr) take_over_table(context);
  return context;
}

int ibv_query_device(ibv_context* context, ibv_device_attr* attributes) {
  const Call call(__func__);
  const int error = call.fails() ? ENOMEM : REAL(ibv_query_device)(context, attributes);
  if (error == 0) layer.model.pose(*attributes);
  return error;
}

// NOLINTNEXTLINE(bugprone-reserved-identifier): the name is libibverbs' own.
ssize_t _ibv_query_gid_table(ibv_context* context, ibv_gid_entry* entries, size_t most, uint32_t flags, size_t size) {
  return Call("ibv_query_gid_table").fails() ? -ENOMEM
                                             : REAL(_ibv_query_gid_table)(context, entries, most, flags, size);
}

int ibv_query_pkey(ibv_context* context, uint8_t port, int index, __be16* key) {
  if (Call(__func__).fails()) return -1;
  const auto keys = posed_partition_keys();
  if (keys.empty()) return REAL(ibv_query_pkey)(context, port, index, key);
  *key = htons(keys.at(index));
  return 0;
}

int ibv_query_qp_data_in_order(ibv_qp* queue_pair, ibv_wr_opcode opcode, uint32_t flags) {
  if (Call(__func__).fails()) return 0;
  return poses_as("ordered") ? 1 : REAL(ibv_query_qp_data_in_order)(queue_pair, opcode, flags);
}

ibv_pd* ibv_alloc_pd(ibv_context* context) { return Call(__func__).create(REAL(ibv_alloc_pd), context); }

ibv_mr* ibv_reg_mr_iova2(ibv_pd* domain, void* address, size_t length, uint64_t remote_address, unsigned access) {
  const Call call("ibv_reg_mr");
  require(length > 0, "an empty range was registered");
  ibv_mr* region = call.create(REAL(ibv_reg_mr_iova2), domain, address, length, remote_address, access);
  if (region != nullptr) layer.model.add(region, access);
  return region;
}

ibv_mr*(ibv_reg_mr)(ibv_pd* domain, void* address, size_t length, int access) {
  return ibv_reg_mr_iova2(domain, address, length, reinterpret_cast<std::uintptr_t>(address), access);
}

ibv_comp_channel* ibv_create_comp_channel(ibv_context* context) {
  return Call(__func__).create(REAL(ibv_create_comp_channel), context);
}

ibv_cq* ibv_create_cq(ibv_context* context, int capacity, void* owner, ibv_comp_channel* channel, int vector) {
  const Call call(__func__);
  ibv_cq* queue = call.create(REAL(ibv_create_cq), context, capacity, owner, channel, vector);
  if (queue != nullptr) layer.model.add(queue, capacity);
  return queue;
}

ibv_srq* ibv_create_srq(ibv_pd* domain, ibv_srq_init_attr* attributes) {
  const Call call(__func__);
  const ibv_srq_attr asked = attributes->attr;
  ibv_srq* queue = call.create(REAL(ibv_create_srq), domain, attributes);
  if (queue != nullptr) layer.model.add(queue, attributes->attr = asked);
  return queue;
}

// The queue pair is granted exactly what was asked for, however generous the real device is.
ibv_qp* ibv_create_qp(ibv_pd* domain, ibv_qp_init_attr* attributes) {
  const Call call(__func__);
  const ibv_qp_cap asked = attributes->cap;
  if ((poses_as("no-inline") && asked.max_inline_data > 0) ||
      (poses_as("small-requests") && (asked.max_send_sge > 6 || asked.max_inline_data > 64))) {
    errno = EINVAL;
    return nullptr;
  }
  if (!layer.model.has_room_for(attributes->qp_type)) {
    errno = ENOMEM;
    return nullptr;
  }
  ibv_qp* queue_pair = call.create(REAL(ibv_create_qp), domain, attributes);
  if (queue_pair != nullptr) layer.model.add(queue_pair, attributes->cap = asked);
  return queue_pair;
}

int ibv_modify_qp(ibv_qp* queue_pair, ibv_qp_attr* attributes, int mask) {
  const Call call(__func__);
  if (call.fails()) return ENOMEM;
  layer.model.modify(queue_pair, *attributes, mask);
  ibv_qp_attr real = *attributes;
  if (!posed_partition_keys().empty()) real.pkey_index = 0;
  return REAL(ibv_modify_qp)(queue_pair, &real, mask);
}

ibv_ah* ibv_create_ah(ibv_pd* domain, ibv_ah_attr* path) {
  return Call(__func__).create(REAL(ibv_create_ah), domain, path);
}

int ibv_get_cq_event(ibv_comp_channel* channel, ibv_cq** queue, void** owner) {
  return Call(__func__).fails() ? -1 : REAL(ibv_get_cq_event)(channel, queue, owner);
}

int ibv_close_device(ibv_context* context) { return destroy(REAL(ibv_close_device), context); }
int ibv_dealloc_pd(ibv_pd* domain) { return destroy(REAL(ibv_dealloc_pd), domain); }
int ibv_dereg_mr(ibv_mr* region) { return destroy(REAL(ibv_dereg_mr), region); }
int ibv_destroy_comp_channel(ibv_comp_channel* channel) { return destroy(REAL(ibv_destroy_comp_channel), channel); }
int ibv_destroy_cq(ibv_cq* queue) { return destroy(REAL(ibv_destroy_cq), queue); }
int ibv_destroy_srq(ibv_srq* queue) { return destroy(REAL(ibv_destroy_srq), queue); }
int ibv_destroy_qp(ibv_qp* queue_pair) { return destroy(REAL(ibv_destroy_qp), queue_pair); }
int ibv_destroy_ah(ibv_ah* handle) { return destroy(REAL(ibv_destroy_ah), handle); }
