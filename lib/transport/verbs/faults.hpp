// Puts what went wrong into words, with the likely remedy.
#pragma once

#include <infiniband/verbs.h>

#include <optional>
#include <string>

namespace verbatim::transport::verbs {

inline constexpr const char* lock_limit_remedy =
    "raise it with \"ulimit -l unlimited\", or with memlock in /etc/security/limits.conf";
inline constexpr const char* port_down = "the port went down; check its cable and the switch";
inline constexpr const char* reach_remedy =
    "check that the peer is alive and that the two ports reach each other (ibv_rc_pingpong); "
    "VERBATIM_VERBS_DEVICE and VERBATIM_VERBS_GID_INDEX choose others";

bool means_unreachable(int error);
std::string explain_error(int error);
std::string explain_completion(const ibv_wc& completion);
/// Empty for an event that does not harm traffic. A port that goes down does not, if it is back within the retries.
std::optional<std::string> explain_event(const ibv_async_event& event);
/// The queue pair that a harmful event concerns, or null.
const ibv_qp* queue_pair_of(const ibv_async_event& event);

}  // namespace verbatim::transport::verbs
