#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "lib/system/pmi_wire.hpp"

namespace verbatim::tools {

/// Serves PMI-1 to the ranks of one host: a store of values, and a barrier.
class PmiServer {
 public:
  enum class Stage { started, initialized, finalized };

  /// With another launcher's socket it has one rank, and passes on what that launcher must answer. A `guest` is a
  /// library other than Verbatim.
  PmiServer(int size, system::Descriptor launcher, bool allows_guests);

  /// Ranks are added in order, and each is known here by its place in that.
  void add_rank(system::Descriptor socket, int app_number);
  /// Gives another socket to a rank that is not using its first.
  void reconnect(int rank, system::Descriptor socket);
  /// Negative once the rank has closed its end.
  int descriptor(int rank) const;
  /// Answers what the rank has sent. Returns a line that it has no answer to, such as an abort.
  std::optional<system::PmiLine> serve(int rank);

  /// Negative if there is no other launcher.
  int launcher_descriptor() const { return launcher_ ? launcher_->descriptor() : -1; }
  void pass_on_replies();
  /// Finalises on behalf of a rank that has not, so that the other launcher leaves the verdict to us.
  void leave_launcher();

  Stage stage(int rank) const { return clients_[rank].stage; }
  bool is_in_barrier() const { return in_barrier_ > 0; }

 private:
  struct Client {
    std::optional<system::PmiChannel> channel;
    int app_number = 0;
    Stage stage = Stage::started;
  };

  /// Returns false if there is no answer.
  bool handle(Client& client, const system::PmiLine& request);
  std::optional<std::string> answer(const Client& client, const system::PmiLine& request);
  void enter_barrier();

  int size_;
  std::optional<system::PmiChannel> launcher_;
  bool allows_guests_;
  int in_barrier_ = 0;
  std::vector<Client> clients_;
  std::unordered_map<std::string, std::string> values_;
};

}  // namespace verbatim::tools
