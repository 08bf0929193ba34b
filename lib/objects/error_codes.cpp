#include "lib/objects/error_codes.hpp"

#include <algorithm>
#include <utility>

#include "lib/objects/error.hpp"

namespace verbatim::objects {
namespace {

// In the order of their values.
constexpr std::array<const char*, MPI_ERR_ABI + 1> class_strings{
    "MPI_SUCCESS: no error",
    "MPI_ERR_BUFFER: invalid buffer",
    "MPI_ERR_COUNT: invalid count",
    "MPI_ERR_TYPE: invalid datatype",
    "MPI_ERR_TAG: invalid tag",
    "MPI_ERR_COMM: invalid communicator",
    "MPI_ERR_RANK: invalid rank",
    "MPI_ERR_REQUEST: invalid request",
    "MPI_ERR_ROOT: invalid root",
    "MPI_ERR_GROUP: invalid group",
    "MPI_ERR_OP: invalid reduction operator",
    "MPI_ERR_TOPOLOGY: invalid topology",
    "MPI_ERR_DIMS: invalid dimensions",
    "MPI_ERR_ARG: invalid argument",
    "MPI_ERR_UNKNOWN: unknown error",
    "MPI_ERR_TRUNCATE: message truncated",
    "MPI_ERR_OTHER: other error",
    "MPI_ERR_INTERN: internal error",
    "MPI_ERR_PENDING: request still pending",
    "MPI_ERR_IN_STATUS: the error is in a status",
    "MPI_ERR_ACCESS: permission denied",
    "MPI_ERR_AMODE: invalid access mode",
    "MPI_ERR_ASSERT: invalid assertion",
    "MPI_ERR_BAD_FILE: invalid file name",
    "MPI_ERR_BASE: invalid base address",
    "MPI_ERR_CONVERSION: data conversion failed",
    "MPI_ERR_DISP: invalid displacement",
    "MPI_ERR_DUP_DATAREP: data representation already defined",
    "MPI_ERR_FILE_EXISTS: file exists",
    "MPI_ERR_FILE_IN_USE: file in use",
    "MPI_ERR_FILE: invalid file",
    "MPI_ERR_INFO_KEY: invalid info key",
    "MPI_ERR_INFO_NOKEY: no such info key",
    "MPI_ERR_INFO_VALUE: invalid info value",
    "MPI_ERR_INFO: invalid info object",
    "MPI_ERR_IO: input or output failed",
    "MPI_ERR_KEYVAL: invalid keyval",
    "MPI_ERR_LOCKTYPE: invalid lock type",
    "MPI_ERR_NAME: no such service name",
    "MPI_ERR_NO_MEM: out of memory",
    "MPI_ERR_NOT_SAME: arguments differ between ranks",
    "MPI_ERR_NO_SPACE: out of space",
    "MPI_ERR_NO_SUCH_FILE: no such file",
    "MPI_ERR_PORT: invalid port name",
    "MPI_ERR_QUOTA: quota exceeded",
    "MPI_ERR_READ_ONLY: file is read-only",
    "MPI_ERR_RMA_ATTACH: memory cannot be attached",
    "MPI_ERR_RMA_CONFLICT: conflicting accesses to a window",
    "MPI_ERR_RMA_RANGE: access outside a window",
    "MPI_ERR_RMA_SHARED: memory cannot be shared",
    "MPI_ERR_RMA_SYNC: wrong synchronisation of a window",
    "MPI_ERR_SERVICE: invalid service name",
    "MPI_ERR_SIZE: invalid size",
    "MPI_ERR_SPAWN: processes could not be started",
    "MPI_ERR_UNSUPPORTED_DATAREP: unsupported data representation",
    "MPI_ERR_UNSUPPORTED_OPERATION: unsupported operation",
    "MPI_ERR_WIN: invalid window",
    "MPI_ERR_RMA_FLAVOR: wrong flavour of window",
    "MPI_ERR_PROC_ABORTED: a process has aborted",
    "MPI_ERR_VALUE_TOO_LARGE: value too large",
    "MPI_ERR_SESSION: invalid session",
    "MPI_ERR_ERRHANDLER: invalid error handler",
    "MPI_ERR_ABI: error in the application binary interface",
};

bool is_standard_class(int code) { return code >= MPI_SUCCESS && code <= MPI_ERR_ABI; }
bool is_tool_class(int code) { return code >= MPI_T_ERR_CANNOT_INIT && code <= MPI_T_ERR_PVAR_NO_ATOMIC; }

}  // namespace

int ErrorCodes::describe(int code, const std::string& message) {
  if (!is_standard_class(code)) return code;
  const std::size_t slot = next_recent_++ % recent_.size();
  recent_[slot] = {code + class_count * (first_multiple + static_cast<int>(slot)), message};
  return recent_[slot].code;
}

std::optional<int> ErrorCodes::class_of(int code) const {
  if (is_standard_class(code) || is_tool_class(code) || code == MPI_ERR_LASTCODE) return code;
  if (const auto found = added_.find(code); found != added_.end()) return found->second.error_class;
  const auto slot = static_cast<std::size_t>(code / class_count - first_multiple);
  if (slot < std::min(next_recent_, recent_.size()) && is_standard_class(code % class_count)) return code % class_count;
  return std::nullopt;
}

std::optional<std::string> ErrorCodes::string_of(int code) const {
  if (const auto found = added_.find(code); found != added_.end()) return found->second.text.value_or("");
  const std::optional<int> error_class = class_of(code);
  if (!error_class) return std::nullopt;
  if (is_tool_class(code)) return "an error of the MPI_T tool interface";
  if (code == MPI_ERR_LASTCODE) return "MPI_ERR_LASTCODE: the last predefined error code";
  const std::string_view generic = class_strings[*error_class];
  const auto* recent = std::ranges::find(recent_, code, &Recent::code);
  if (is_standard_class(code) || recent == recent_.end()) return std::string(generic);
  return text_of(generic.substr(0, generic.find(':')), " in ", recent->message);
}

ErrorCodes::Added& ErrorCodes::added(int code) {
  const auto found = added_.find(code);
  if (found == added_.end()) fail(MPI_ERR_ARG, "errorcode ", code, " is not one that the program has added");
  return found->second;
}

int ErrorCodes::next_code() const { return (added_.empty() ? MPI_ERR_LASTCODE : added_.rbegin()->first) + 1; }

void ErrorCodes::update_last_used() {
  last_used_ = MPI_ERR_LASTCODE;
  for (const auto& [code, entry] : added_) last_used_ = std::max(last_used_, entry.error_class);
}

int ErrorCodes::add_class() {
  last_used_ = next_code();
  added_[last_used_].error_class = last_used_;
  return last_used_;
}

int ErrorCodes::add_code(int error_class) {
  if (class_of(error_class) != error_class) fail(MPI_ERR_ARG, "errorclass ", error_class, " is not an error class");
  const int code = next_code();
  added_[code].error_class = error_class;
  return code;
}

void ErrorCodes::set_string(int code, std::string text) { added(code).text = std::move(text); }

void ErrorCodes::remove_string(int code) {
  if (!std::exchange(added(code).text, std::nullopt)) fail(MPI_ERR_ARG, "errorcode ", code, " has no string");
}

void ErrorCodes::remove_code(int code) {
  if (added(code).error_class == code) fail(MPI_ERR_ARG, "errorcode ", code, " is a class; use MPI_Remove_error_class");
  if (added(code).text) fail(MPI_ERR_ARG, "errorcode ", code, " still has a string; remove that first");
  added_.erase(code);
}

void ErrorCodes::remove_class(int error_class) {
  if (added(error_class).error_class != error_class) fail(MPI_ERR_ARG, "errorclass ", error_class, " is only a code");
  const auto members =
      std::ranges::count_if(added_, [&](const auto& entry) { return entry.second.error_class == error_class; });
  if (members > 1 || added(error_class).text) {
    fail(MPI_ERR_ARG, "errorclass ", error_class, " still has codes or a string; remove those first");
  }
  added_.erase(error_class);
  update_last_used();
}

}  // namespace verbatim::objects
