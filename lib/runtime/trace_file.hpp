// One JSON array in one file, to which all ranks add. Viewers accept it even if a job dies before closing it.
#pragma once

#include <string>
#include <string_view>

#include "lib/system/descriptor.hpp"
#include "lib/system/launcher.hpp"

namespace verbatim::runtime {

class TraceFile {
 public:
  /// All ranks call this together. Rank 0's `first_element` begins the array.
  TraceFile(std::string path, system::Launcher& launcher, std::string_view first_element);

  void add(std::string_view element);
  /// If writing fails, it warns once and the job goes on.
  void flush();
  /// All ranks call this together.
  void close();

 private:
  void open(int flags, std::string_view remedy);

  std::string path_;
  system::Launcher& launcher_;
  system::Descriptor file_;
  std::string unwritten_;
};

}  // namespace verbatim::runtime
