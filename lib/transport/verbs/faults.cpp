#include "lib/transport/verbs/faults.hpp"

#include <cerrno>
#include <system_error>

#include "lib/transport/verbs/limits.hpp"

namespace verbatim::transport::verbs {
namespace {

constexpr const char* adapter_remedy = "see dmesg and ibv_devinfo for the state of the adapter";
constexpr const char* buffer_remedy = "was a buffer freed or unmapped while a message was using it?";

std::string remedy_for(ibv_wc_status status) {
  switch (status) {
    case IBV_WC_RETRY_EXC_ERR:
    case IBV_WC_RESP_TIMEOUT_ERR:
      return "the peer has died or its link is down; if the network is only congested, raise VERBATIM_VERBS_TIMEOUT";
    case IBV_WC_LOC_PROT_ERR:
    case IBV_WC_REM_ACCESS_ERR: return buffer_remedy;
    case IBV_WC_WR_FLUSH_ERR:
    case IBV_WC_REM_OP_ERR: return "the connection had already failed; see the peer's messages, and dmesg";
    default: return adapter_remedy;
  }
}

}  // namespace

bool means_unreachable(int error) { return error == ETIMEDOUT || error == ENETUNREACH || error == EHOSTUNREACH; }

std::string explain_error(int error) {
  const std::string cause = std::generic_category().message(error) + "; ";
  const std::size_t lockable = lockable_memory();
  if (may_mean_lock_limit(error) && lockable != unlimited) {
    return cause + "the locked-memory limit is " + std::to_string(lockable / 1024) + " KiB; " + lock_limit_remedy;
  }
  if (means_unreachable(error)) return cause + reach_remedy;
  return cause + adapter_remedy;
}

std::string explain_completion(const ibv_wc& completion) {
  return std::string(ibv_wc_status_str(completion.status)) + " (vendor code " + std::to_string(completion.vendor_err) +
         "); " + remedy_for(completion.status);
}

const ibv_qp* queue_pair_of(const ibv_async_event& event) {
  const ibv_event_type type = event.event_type;
  const bool applies = type == IBV_EVENT_QP_FATAL || type == IBV_EVENT_QP_REQ_ERR || type == IBV_EVENT_QP_ACCESS_ERR;
  return applies ? event.element.qp : nullptr;
}

std::optional<std::string> explain_event(const ibv_async_event& event) {
  const std::string name = ibv_event_type_str(event.event_type);
  switch (event.event_type) {
    case IBV_EVENT_QP_ACCESS_ERR: return name + "; " + buffer_remedy;
    case IBV_EVENT_QP_FATAL:
    case IBV_EVENT_QP_REQ_ERR:
    case IBV_EVENT_CQ_ERR:
    case IBV_EVENT_SRQ_ERR:
    case IBV_EVENT_DEVICE_FATAL: return name + "; " + adapter_remedy;
    default: return std::nullopt;
  }
}

}  // namespace verbatim::transport::verbs
