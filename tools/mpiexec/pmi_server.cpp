#include "tools/mpiexec/pmi_server.hpp"

#include <poll.h>

namespace verbatim::tools {

using system::PmiLine;

PmiServer::PmiServer(int size, system::Descriptor launcher, bool allows_guests)
    : size_(size), allows_guests_(allows_guests) {
  if (launcher) launcher_.emplace(std::move(launcher), system::longest_pmi_reply);
  values_["PMI_process_mapping"] = "(vector,(0,1," + std::to_string(size) + "))";
}

void PmiServer::add_rank(system::Descriptor socket, int app_number) {
  clients_.push_back({system::PmiChannel(std::move(socket)), app_number});
}

void PmiServer::reconnect(int rank, system::Descriptor socket) {
  if (rank >= 0 && rank < std::ssize(clients_) && stage(rank) != Stage::initialized)
    clients_[rank].channel.emplace(std::move(socket));
}

int PmiServer::descriptor(int rank) const { return clients_[rank].channel ? clients_[rank].channel->descriptor() : -1; }

std::optional<PmiLine> PmiServer::serve(int rank) {
  Client& client = clients_[rank];
  if (client.channel && !client.channel->receive()) client.channel.reset();
  while (client.channel) {
    auto request = client.channel->next_line();
    if (!request) break;
    if (!handle(client, *request)) return request;
  }
  return std::nullopt;
}

bool PmiServer::handle(Client& client, const PmiLine& request) {
  const std::string_view command = request["cmd"];
  if (command == "init" && request["library"] != "verbatim" && !allows_guests_) return false;
  if (command == "init") client.stage = Stage::initialized;
  if (command == "finalize") client.stage = Stage::finalized;
  if (command == "abort" || command == "start_failed") return false;

  if (launcher_ && command != "get_appnum") {
    // A launcher that has hung up, as Hydra does at the finalisation, must seem so to the rank.
    if (!launcher_->send(command == "init" ? "cmd=init pmi_version=1 pmi_subversion=1" : request.text()))
      client.channel.reset();
  } else if (command == "barrier_in") {
    enter_barrier();
  } else if (auto reply = answer(client, request)) {
    if (!client.channel->send(std::move(*reply))) client.channel.reset();
  } else {
    return false;
  }
  return true;
}

void PmiServer::pass_on_replies() {
  std::optional<system::PmiChannel>& rank = clients_.front().channel;
  const bool is_open = launcher_->receive();
  while (const auto reply = launcher_->next_line()) {
    if (rank) rank->send(reply->text() + ((*reply)["cmd"] == "response_to_init" ? " relayed=1" : ""));
  }
  if (is_open) return;
  launcher_.reset();
  rank.reset();
}

void PmiServer::leave_launcher() {
  if (!launcher_ || stage(0) != Stage::initialized || !launcher_->send("cmd=finalize")) return;
  pollfd watched{launcher_->descriptor(), POLLIN, 0};
  while (::poll(&watched, 1, 1000) > 0 && launcher_->receive()) {
    while (const auto reply = launcher_->next_line()) {
      if ((*reply)["cmd"] == "finalize_ack") return;
    }
  }
}

std::optional<std::string> PmiServer::answer(const Client& client, const PmiLine& request) {
  const std::string_view command = request["cmd"];
  if (command == "get") {
    const auto found = values_.find(std::string(request["key"]));
    if (found == values_.end()) return "cmd=get_result rc=-1 msg=key_not_found value=unknown";
    return "cmd=get_result rc=0 msg=success value=" + found->second;
  }
  if (command == "put") {
    values_[std::string(request["key"])] = request["value"];
    return "cmd=put_result rc=0 msg=success";
  }
  if (command == "init") return "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0";
  if (command == "finalize") return "cmd=finalize_ack";
  if (command == "get_my_kvsname") return "cmd=my_kvsname kvsname=job" + std::to_string(::getpid());
  if (command == "get_appnum") return "cmd=appnum appnum=" + std::to_string(client.app_number);
  if (command == "get_universe_size") return "cmd=universe_size size=" + std::to_string(size_);
  if (command == "get_maxes") return "cmd=maxes kvsname_max=256 keylen_max=64 vallen_max=1024";
  return std::nullopt;
}

void PmiServer::enter_barrier() {
  if (++in_barrier_ < size_) return;
  in_barrier_ = 0;
  for (Client& client : clients_) {
    if (client.channel) client.channel->send("cmd=barrier_out");
  }
}

}  // namespace verbatim::tools
