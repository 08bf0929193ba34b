#include "lib/runtime/trace_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "lib/objects/error.hpp"
#include "lib/system/errors.hpp"
#include "lib/system/files.hpp"
#include "lib/system/text.hpp"

namespace verbatim::runtime {

using objects::text_of;

TraceFile::TraceFile(std::string path, system::Launcher& launcher, std::string_view first_element)
    : path_(std::move(path)), launcher_(launcher) {
  if (launcher.rank() == 0) {
    open(O_CREAT | O_TRUNC, "name a file in a folder that you can write to");
    unwritten_ = text_of("[", first_element);
    flush();
  }
  launcher.barrier({});
  if (launcher.rank() != 0) open(0, "name a file that all ranks see, on a shared file system");
}

void TraceFile::open(int flags, std::string_view remedy) {
  file_ = system::Descriptor(TEMP_FAILURE_RETRY(::open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | flags, 0666)));
  if (file_) return;
  const char* cause = std::strerror(errno);
  throw std::runtime_error(
      text_of("VERBATIM_TRACE is ", system::quoted_text(path_), ", which cannot be opened: ", cause, "; ", remedy));
}

void TraceFile::add(std::string_view element) {
  constexpr std::size_t most_unwritten = 4 << 20;
  unwritten_.append(",\n").append(element);
  if (unwritten_.size() >= most_unwritten) flush();
}

void TraceFile::flush() {
  // Over NFS, appending is safe only under a lock.
  TEMP_FAILURE_RETRY(::flock(file_.get(), LOCK_EX));
  if (file_ && !system::write_all(file_.get(), unwritten_)) {
    const char* cause = std::strerror(errno);
    system::warn(
        text_of("rank ", launcher_.rank(), " stops writing the trace ", system::quoted_text(path_), ": ", cause));
    file_ = {};
  }
  ::flock(file_.get(), LOCK_UN);
  unwritten_.clear();
}

void TraceFile::close() {
  flush();
  launcher_.barrier({});
  if (launcher_.rank() == 0) unwritten_ = "\n]\n";
  flush();
  file_ = {};
}

}  // namespace verbatim::runtime
