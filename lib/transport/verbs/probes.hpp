// At start-up, a probe asks whether two ports reach each other, and makes no connection. It may carry a report.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "lib/system/service_thread.hpp"
#include "lib/transport/verbs/datagrams.hpp"

namespace verbatim::transport::verbs {

class Probes {
 public:
  /// Raising `requests` makes the connector's thread call `send_due`.
  Probes(Datagrams& datagrams, const Address& self, system::Alert& requests, int seconds)
      : datagrams_(datagrams), self_(self), requests_(requests), seconds_(seconds) {}

  // These wait, and throw `std::runtime_error` if they wait in vain.
  void probe(const Address& peer, const std::optional<Opening>& report = std::nullopt);
  Opening await_report(int rank);

  // For the connector's thread.
  void send_due();
  void receive(const Datagram& datagram);
  void fail(const std::string& fault);

 private:
  /// Calls `each_round` before each pause, and returns whether `is_over` came true in time.
  bool wait(std::unique_lock<std::mutex>& lock, const std::function<void()>& each_round,
            const std::function<bool()>& is_over);

  Datagrams& datagrams_;
  const Address& self_;
  system::Alert& requests_;
  int seconds_;

  std::mutex mutex_;
  std::condition_variable arrival_;
  std::optional<std::pair<Address, Datagram>> due_;
  std::uint32_t last_begun_ = 0;
  bool is_answered_ = false;
  std::map<int, Opening> reports_;
  std::string fault_;
};

}  // namespace verbatim::transport::verbs
