// A way in for a rank that has lost its inherited socket, as one does that Python's subprocess starts.
#pragma once

#include <optional>
#include <string>

#include "lib/system/descriptor.hpp"

namespace verbatim::tools {

/// Listens on a socket of this host that has no file. Only this user's processes get in.
class PmiListener {
 public:
  PmiListener();

  /// For `system::socket_variable`.
  const std::string& name() const { return name_; }
  int descriptor() const { return socket_.get(); }

  struct Caller {
    int rank;
    system::Descriptor socket;
  };
  std::optional<Caller> accept() const;

 private:
  system::Descriptor socket_;
  std::string name_;
};

}  // namespace verbatim::tools
