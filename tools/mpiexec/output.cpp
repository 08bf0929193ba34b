#include "tools/mpiexec/output.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <climits>
#include <filesystem>

#include "lib/system/errors.hpp"
#include "lib/system/files.hpp"
#include "lib/system/text.hpp"

namespace verbatim::tools {
namespace {

/// Binary output may never hold a newline.
constexpr std::size_t longest_whole_line = 1U << 20U;

bool is_writable(int descriptor) {
  pollfd watched{descriptor, POLLOUT, 0};
  return ::poll(&watched, 1, 0) > 0;
}

bool are_one_file(int descriptor, int other) {
  struct stat first{}, second{};
  return ::fstat(descriptor, &first) == 0 && ::fstat(other, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

}  // namespace

OutputQueue::OutputQueue() : are_streams_one_(are_one_file(STDOUT_FILENO, STDERR_FILENO)) {}

void OutputQueue::push(int descriptor, std::string text, int writer) {
  if (text.empty()) return;
  if (std::optional<int>& open_line = open_lines_[place_of(descriptor)]; writer != unseen) {
    if (open_line && open_line != writer) text.insert(0, "\n");
    open_line = text.ends_with('\n') ? std::nullopt : std::optional(writer);
  }
  bytes_ += text.size();
  texts_.push_back({descriptor, std::move(text)});
}

std::optional<int> OutputQueue::write_some() {
  if (failure_ != 0) {
    errno = std::exchange(failure_, 0);
    return -1;
  }
  while (!texts_.empty() && is_writable(texts_.front().descriptor)) {
    Text& text = texts_.front();
    const int descriptor = text.descriptor;
    // A writable pipe has room for this much.
    std::string_view piece = std::string_view(text.bytes).substr(text.written, PIPE_BUF);
    // Other tasks' output may come between two pieces.
    if (const std::size_t end = piece.rfind('\n'); piece.size() == PIPE_BUF && end != std::string_view::npos)
      piece = piece.substr(0, end + 1);
    const ssize_t count = ::write(descriptor, piece.data(), piece.size());
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) break;
    text.written = count < 0 ? text.bytes.size() : text.written + static_cast<std::size_t>(count);
    if (text.written == text.bytes.size()) {
      bytes_ -= text.bytes.size();
      texts_.pop_front();
    }
    if (count < 0) return descriptor;
  }
  return std::nullopt;
}

std::optional<int> OutputQueue::waiting_for() const {
  if (texts_.empty()) return std::nullopt;
  return texts_.front().descriptor;
}

OutputStream::OutputStream(system::Descriptor pipe, int destination, int rank, std::string label,
                           system::Descriptor file)
    : pipe_(std::move(pipe)),
      destination_(destination),
      rank_(rank),
      label_(std::move(label)),
      file_(std::move(file)) {}

bool OutputStream::read_into(OutputQueue& queue) {
  if (!pipe_) return false;
  std::array<char, 65536> buffer;
  const ssize_t count = ::read(pipe_.get(), buffer.data(), buffer.size());
  if (count < 0 && (errno == EINTR || errno == EAGAIN)) return false;
  if (count <= 0) {
    pass_on_unfinished_line(queue);
    pipe_ = {};
    return false;
  }
  const std::string_view text(buffer.data(), static_cast<std::size_t>(count));
  if (file_ && !system::write_all(file_.get(), text)) queue.note_failure(errno);
  if (unfinished_.empty() || text.find('\n') != std::string_view::npos)
    unfinished_since_ = std::chrono::steady_clock::now();
  unfinished_ += text;
  const std::size_t newline = unfinished_.rfind('\n');
  if (newline != std::string::npos) pass_on(newline + 1, queue);
  if (unfinished_.size() > longest_whole_line) pass_on_unfinished_line(queue);
  return true;
}

void OutputStream::pass_on_stale_line(OutputQueue& queue) {
  const auto is_stale = [&] {
    return has_unfinished_line() && std::chrono::steady_clock::now() - unfinished_since_ >= patience;
  };
  // Its end may have come while the launcher was held up.
  if (is_stale()) read_into(queue);
  if (is_stale()) pass_on_unfinished_line(queue);
}

void OutputStream::pass_on(std::size_t length, OutputQueue& queue) {
  std::string text;
  bool is_at_line_start = !queue.is_within_line(destination_, rank_);
  for (std::string_view rest(unfinished_.data(), length); !rest.empty();) {
    const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
    if (std::exchange(is_at_line_start, true)) text += label_;
    text += line;
    rest.remove_prefix(line.size());
  }
  unfinished_.erase(0, length);
  queue.push(destination_, std::move(text), rank_);
}

system::Descriptor open_output_file(const Options& options, int rank, const char* name) {
  if (!options.output_folder) return {};
  const std::filesystem::path folder =
      std::filesystem::path(*options.output_folder) / "1" / ("rank." + std::to_string(rank));
  std::error_code reported_below;
  std::filesystem::create_directories(folder, reported_below);
  system::Descriptor file(::open((folder / name).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) system::throw_errno("cannot make " + system::quoted_text((folder / name).native()));
  return file;
}

}  // namespace verbatim::tools
