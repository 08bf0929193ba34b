#include "lib/system/pmi_client.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <cstdlib>
#include <map>
#include <stdexcept>

#include "lib/system/clock.hpp"
#include "lib/system/errors.hpp"
#include "lib/system/host_map.hpp"
#include "lib/system/pmi_wire.hpp"
#include "lib/system/processes.hpp"
#include "lib/system/text.hpp"

namespace verbatim::system {
namespace {

bool succeeded(const PmiLine& reply) { return reply["rc"].empty() || reply["rc"] == "0"; }

class PmiClient final : public Launcher {
 public:
  explicit PmiClient(PmiConnection connection)
      : channel_(std::move(connection.channel)),
        rank_(connection.rank),
        size_(connection.size),
        process_(connection.launcher) {
    // The copy of mpiexec that another launcher starts for each rank is no ancestor of the others.
    if (greet()["relayed"] == "1") process_ = parent_of(process_);
    store_ = require("cmd=get_my_kvsname", "my_kvsname")["kvsname"];
    auto described = HostMap::parse(get("PMI_process_mapping").value_or(""));
    hosts_ = described ? std::move(*described) : exchange_host_names();
  }

  std::string_view name() const override { return "PMI-1"; }
  pid_t process() const override { return process_; }
  int rank() const override { return rank_; }
  int size() const override { return size_; }
  std::optional<int> app_number() override {
    // Slurm always answers -1.
    const PmiLine reply = ask("cmd=get_appnum", "appnum");
    const std::optional<int> number = parse_int(reply["appnum"]);
    return succeeded(reply) && number >= 0 ? number : std::nullopt;
  }
  int host_of(int rank) const override { return hosts_.host_of(rank); }

  void publish(std::string_view key, std::string_view value) override {
    require("cmd=put kvsname=" + store_ + " key=" + key_of(rank_, key) + " value=" + encode_pmi_value(value),
            "put_result");
  }

  std::string fetch(int rank, std::string_view key) override {
    if (auto value = decode_pmi_value(get(key_of(rank, key)).value_or(""))) return *value;
    throw std::runtime_error("rank " + std::to_string(rank) + " has not published \"" + std::string(key) +
                             "\"; do all ranks have the same library and VERBATIM_ settings?");
  }

  void barrier(const std::function<bool()>& meanwhile) override {
    send("cmd=barrier_in");
    in_barrier_ = true;
    while (in_barrier_) {
      const int patience = !meanwhile ? -1 : meanwhile() ? 0 : 1;
      if (!in_barrier_) break;
      if (const auto stray = next_reply(patience)) throw_bad_reply("cmd=barrier_in", *stray);
    }
  }

  void finalize() override { require("cmd=finalize", "finalize_ack"); }

  bool resume() override {
    try {
      greet();
    } catch (const std::runtime_error&) {
      return false;
    }
    key_suffix_ = '-' + std::to_string(++resumptions_);
    return true;
  }

  [[noreturn]] void abort(int exit_status) override {
    deliver_output();
    if (channel_.send("cmd=abort exitcode=" + std::to_string(exit_status))) {
      // Leaving at once could make the launcher report a lost rank instead of this status.
      const std::int64_t deadline = now_nanoseconds() + 1'000'000'000;
      while (now_nanoseconds() < deadline && !wait_for_input(10)) {
      }
    }
    ::_exit(exit_status);
  }

 private:
  [[noreturn]] static void throw_lost() { throw std::runtime_error("the connection to the launcher was lost"); }

  [[noreturn]] static void throw_bad_reply(const std::string& request, const PmiLine& reply) {
    throw std::runtime_error("the launcher answered \"" + request + "\" with \"" + reply.text() + '"');
  }

  /// Our mpiexec wants to know that this is no other library.
  PmiLine greet() {
    const std::string name = std::getenv(socket_variable) ? " library=verbatim" : "";
    return require("cmd=init pmi_version=1 pmi_subversion=1" + name, "response_to_init");
  }

  std::string key_of(int rank, std::string_view key) const {
    return std::to_string(rank) + '-' + std::string(key) + key_suffix_;
  }

  void send(const std::string& request) {
    if (!channel_.send(request)) throw_lost();
  }

  bool wait_for_input(int milliseconds) {
    pollfd watched{channel_.descriptor(), POLLIN, 0};
    return ::poll(&watched, 1, milliseconds) > 0;
  }

  /// The end of a barrier can arrive ahead of the reply to a fetch made meanwhile, so it is noted and not returned.
  std::optional<PmiLine> next_reply(int milliseconds) {
    auto line = channel_.next_line();
    if (!line && wait_for_input(milliseconds)) {
      if (!channel_.receive()) throw_lost();
      line = channel_.next_line();
    }
    if (!line || (*line)["cmd"] != "barrier_out") return line;
    in_barrier_ = false;
    return std::nullopt;
  }

  PmiLine ask(const std::string& request, std::string_view reply_name) {
    send(request);
    std::optional<PmiLine> reply;
    while (!reply) reply = next_reply(-1);
    if ((*reply)["cmd"] != reply_name) throw_bad_reply(request, *reply);
    return *reply;
  }

  PmiLine require(const std::string& request, std::string_view reply_name) {
    PmiLine reply = ask(request, reply_name);
    if (!succeeded(reply)) throw_bad_reply(request, reply);
    return reply;
  }

  std::optional<std::string> get(const std::string& key) {
    const PmiLine reply = ask("cmd=get kvsname=" + store_ + " key=" + key, "get_result");
    if (!succeeded(reply)) return std::nullopt;
    return std::string(reply["value"]);
  }

  /// For launchers that give no mapping, as when it would be too long for one value.
  HostMap exchange_host_names() {
    publish("host", host_name());
    barrier({});
    HostMap hosts;
    std::map<std::string, int> numbers;
    for (int rank = 0; rank < size_; ++rank) {
      hosts.append(numbers.emplace(fetch(rank, "host"), static_cast<int>(numbers.size())).first->second);
    }
    return hosts;
  }

  PmiChannel channel_;
  int rank_;
  int size_;
  pid_t process_;
  std::string store_;
  HostMap hosts_;
  bool in_barrier_ = false;
  int resumptions_ = 0;
  std::string key_suffix_;  ///< A key can be published only once.
};

}  // namespace

PmiConnection pmi_connection_over(Descriptor socket, int rank, int size) {
  ucred maker{};
  socklen_t length = sizeof maker;
  ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &maker, &length);
  return {PmiChannel(std::move(socket), longest_pmi_reply), rank, size, maker.pid};
}

std::unique_ptr<Launcher> connect_pmi(PmiConnection connection) {
  return std::make_unique<PmiClient>(std::move(connection));
}

}  // namespace verbatim::system
