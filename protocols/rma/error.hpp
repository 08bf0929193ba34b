#pragma once

#include <stdexcept>
#include <string>

namespace verbatim::protocols::rma {

/// A mistake of the program's. The call that throws it has changed nothing.
class Error : public std::runtime_error {
 public:
  enum class Cause { range, synchronisation, attachment };
  Error(Cause why, const std::string& message) : std::runtime_error(message), cause(why) {}

  Cause cause;
};

}  // namespace verbatim::protocols::rma
