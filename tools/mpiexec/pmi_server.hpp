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

  explicit PmiServer(int size);

  /// Ranks are added in order.
  void add_rank(system::Descriptor socket, int app_number);
  /// Negative once the rank has closed its end.
  int descriptor(int rank) const;
  /// Answers what the rank has sent. Returns a line that it has no answer to, such as an abort.
  std::optional<system::PmiLine> serve(int rank);

  Stage stage(int rank) const { return clients_[rank].stage; }
  bool is_in_barrier() const { return in_barrier_ > 0; }

 private:
  struct Client {
    std::optional<system::PmiChannel> channel;
    int app_number = 0;
    Stage stage = Stage::started;
  };

  std::optional<std::string> answer(Client& client, const system::PmiLine& request);
  void enter_barrier();

  int size_;
  int in_barrier_ = 0;
  std::vector<Client> clients_;
  std::unordered_map<std::string, std::string> values_;
};

}  // namespace verbatim::tools
