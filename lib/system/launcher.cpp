#include "lib/system/launcher.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/utsname.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <stdexcept>

#include "lib/system/errors.hpp"
#include "lib/system/launcher_signs.hpp"
#include "lib/system/pmi_client.hpp"
#include "lib/system/pmi_port.hpp"
#include "lib/system/pmix_client.hpp"
#include "lib/system/text.hpp"

namespace verbatim::system {
namespace {

/// A program that was started by itself.
class LoneRank final : public Launcher {
 public:
  std::string_view name() const override { return "none"; }
  pid_t process() const override { return 0; }
  int rank() const override { return 0; }
  int size() const override { return 1; }
  std::optional<int> app_number() override { return 0; }
  int host_of(int /*rank*/) const override { return 0; }

  void publish(std::string_view key, std::string_view value) override { values_[std::string(key)] = value; }
  std::string fetch(int /*rank*/, std::string_view key) override {
    const auto found = values_.find(std::string(key));
    if (found == values_.end()) throw std::runtime_error("rank 0 has not published \"" + std::string(key) + '"');
    return found->second;
  }
  void barrier(const std::function<bool()>& /*meanwhile*/) override {}

  void finalize() override {}
  bool resume() override { return true; }
  [[noreturn]] void abort(int exit_status) override {
    std::fflush(nullptr);
    ::_exit(exit_status);
  }

 private:
  std::map<std::string, std::string> values_;
};

/// The number in a variable that a launcher sets along with `beside`.
int launcher_number(const std::string& variable, const std::string& beside) {
  const char* text = std::getenv(variable.c_str());
  const int number = parse_int(text != nullptr ? text : "").value_or(-1);
  if (number >= 0) return number;
  throw std::runtime_error(beside + " is set, but " + variable +
                           " does not hold a number; start the program with mpiexec, or unset " + beside);
}

/// Whatever has started the rank may have closed it, and the program may since have opened something else there.
bool is_inherited_socket(int descriptor) {
  struct stat facts{};
  return ::fcntl(descriptor, F_GETFD) == 0 && ::fstat(descriptor, &facts) == 0 && S_ISSOCK(facts.st_mode);
}

Descriptor call_mpiexec(std::string_view name, int rank) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  const std::size_t length =
      offsetof(sockaddr_un, sun_path) + 1 + name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (TEMP_FAILURE_RETRY(::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), length)) != 0 ||
      ::send(socket.get(), &rank, sizeof rank, MSG_NOSIGNAL) != sizeof rank) {
    throw_errno("PMI_FD has been closed, and mpiexec is out of reach; keep that descriptor open");
  }
  return socket;
}

PmiConnection inherit_pmi_socket() {
  const int socket = launcher_number("PMI_FD", "PMI_FD");
  const int rank = launcher_number("PMI_RANK", "PMI_FD");
  const int size = launcher_number("PMI_SIZE", "PMI_FD");
  if (rank >= size) throw std::runtime_error("the launcher's PMI_RANK is not below its PMI_SIZE");
  if (const char* name = std::getenv(socket_variable); name != nullptr && !is_inherited_socket(socket))
    return pmi_connection_over(call_mpiexec(name, rank), rank, size);
  if (::fcntl(socket, F_SETFD, FD_CLOEXEC) != 0) throw_errno("PMI_FD does not lead to a launcher");
  return pmi_connection_over(Descriptor(socket), rank, size);
}

std::unique_ptr<Launcher> join(PmiConnection connection) {
  // A program that this rank starts is not part of the job.
  ::unsetenv("PMI_FD");
  ::unsetenv("PMI_PORT");
  claim_launcher_signs();
  // Launchers read output through a pipe, in which whole lines would otherwise wait, and be lost if the job is ended.
  std::fflush(stdout);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  return connect_pmi(std::move(connection));
}

std::unique_ptr<Launcher> provided_launcher;

std::unique_ptr<Launcher> find_launcher(const Settings& settings) {
  if (provided_launcher) return std::move(provided_launcher);
  if (std::getenv("PMI_FD") != nullptr) return join(inherit_pmi_socket());
  if (const char* port = std::getenv("PMI_PORT"))
    return join(call_pmi_port(port, launcher_number("PMI_ID", "PMI_PORT")));
#ifdef VERBATIM_HAS_PMIX
  if (std::getenv("PMIX_NAMESPACE") != nullptr) return connect_pmix();
#endif
  if (!settings.task_farm) refuse_unknown_launcher();
  return std::make_unique<LoneRank>();
}

}  // namespace

std::string host_name() {
  utsname names{};
  ::uname(&names);
  return names.nodename;
}

void Launcher::provide(std::unique_ptr<Launcher> launcher) { provided_launcher = std::move(launcher); }

std::unique_ptr<Launcher> Launcher::connect(const Settings& settings) {
  auto launcher = find_launcher(settings);
  if (launcher->rank() == 0) {
    for (const std::string& warning : settings.warnings) warn(warning);
  }
  return launcher;
}

}  // namespace verbatim::system
