// The check mode. It reports on standard error, and lets the program go on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "lib/runtime/naming.hpp"
#include "lib/runtime/signatures.hpp"
#include "protocols/tagged/engine.hpp"
#include "protocols/tagged/observer.hpp"

namespace verbatim::runtime {

class Check final : public protocols::Observer {
 public:
  Check(const objects::Handles& handles, int rank) : naming_(handles), rank_(rank) {}

  /// Reports a send whose buffer no longer holds what it did at the start. One change is reported once.
  void verify_unchanged(const protocols::Send& send);
  /// Tells the next rank which collective this one has called, and compares the word of the one before. It never waits.
  void compare(protocols::Engine& engine, const objects::Communicator& communicator, CollectiveSignature signature);
  /// Reports what is still pending, and says how many faults there were if some went unprinted.
  void finish(const protocols::Engine& engine);

  void on_send(protocols::Send& send) override;
  void on_receive(const protocols::Receive& receive) override;
  void on_sent(const protocols::Send& send, const protocols::Way& /*way*/) override { verify_unchanged(send); }
  void on_received(const protocols::Receive& receive) override;
  void on_cancelled(const protocols::Operation& operation) override { forget(operation); }

 private:
  struct Comparison : protocols::Receive {
    protocols::Send send;
    CollectiveSignature own, theirs;
  };

  void verify_types(const protocols::Receive& receive);
  void verify_agreement(const Comparison& comparison);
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
  /// Of the program's pending receives.
  std::map<const protocols::Operation*, datatype::TypePtr> types_;
  std::list<Comparison> comparisons_;
};

}  // namespace verbatim::runtime
