// The check mode. It reports on standard error, and lets the program go on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <utility>

#include "lib/runtime/naming.hpp"
#include "protocols/tagged/observer.hpp"

namespace verbatim::runtime {

class Check final : public protocols::Observer {
 public:
  Check(const objects::Handles& handles, int rank) : naming_(handles), rank_(rank) {}

  /// Reports a send whose buffer no longer holds what it did at the start. One change is reported once.
  void verify_unchanged(const protocols::Send& send);
  /// Says how many faults there were, if some went unprinted.
  void finish() const;

  void on_send(protocols::Send& send) override;
  void on_receive(const protocols::Receive& receive) override;
  void on_sent(const protocols::Send& send, const protocols::Way& /*way*/) override { verify_unchanged(send); }
  void on_received(const protocols::Receive& receive) override;
  void on_cancelled(const protocols::Operation& operation) override { forget(operation); }

 private:
  void forget(const protocols::Operation& receive);
  void report(const std::string& fault);
  void say(const std::string& text) const;

  Naming naming_;
  int rank_;
  std::size_t faults_ = 0;
  std::set<const protocols::Send*> changed_sends_;
  /// The pending receives by their lowest address, and the most memory that any of them spans.
  std::set<std::pair<std::uintptr_t, const protocols::Operation*>> receives_;
  std::size_t widest_ = 0;
};

}  // namespace verbatim::runtime
