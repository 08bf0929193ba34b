// Makes and accepts connections, and admits only those that begin with this rank's secret.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <unordered_map>

#include "lib/system/descriptor.hpp"
#include "lib/system/launcher.hpp"
#include "lib/transport/tcp/wire.hpp"

namespace verbatim::transport::tcp {

using protocols::PeerId;

class Switchboard {
 public:
  /// All ranks of the job call this together.
  Switchboard(const system::Settings& settings, system::Launcher& launcher);

  /// The address on which this rank listens.
  std::string address() const;
  /// Becomes readable when `answer` has work.
  int descriptor() const { return events_.get(); }
  /// Hands over each caller that has greeted this rank rightly.
  void answer(const std::function<void(PeerId, system::Descriptor)>& admit);
  /// Silent callers never make the descriptor readable, so while there are any, `answer` needs calling now and then.
  bool has_callers() const { return !callers_.empty(); }
  /// Begins or goes on with a call. Returns its socket once it is connected, and the greeting has been sent.
  system::Descriptor call(PeerId peer);

 private:
  struct Attempt {
    system::Descriptor socket;
    std::int64_t since = 0;
  };
  struct Caller : Attempt {
    Greeting greeting{};
    std::size_t received = 0;
  };
  struct Call : Attempt {
    Card card{};
    std::int64_t first_tried = 0;
  };
  void dial(Call& call);
  [[noreturn]] void fail_to_reach(PeerId peer, const Call& call, int error) const;

  system::Launcher& launcher_;
  Card card_{};
  system::Descriptor listener_;
  system::Descriptor events_;
  std::list<Caller> callers_;
  std::unordered_map<PeerId, Call> calls_;
};

/// Adds a descriptor to an epoll set, or changes what it is watched for.
void watch(int epoll, int operation, int descriptor, std::uint32_t events, void* name = nullptr);

}  // namespace verbatim::transport::tcp
