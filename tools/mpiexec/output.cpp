#include "tools/mpiexec/output.hpp"

#include <poll.h>

#include <array>
#include <cerrno>
#include <climits>

namespace verbatim::tools {
namespace {

/// Binary output may never hold a newline.
constexpr std::size_t longest_whole_line = 1U << 20U;

bool is_writable(int descriptor) {
  pollfd watched{descriptor, POLLOUT, 0};
  return ::poll(&watched, 1, 0) > 0;
}

}  // namespace

void OutputQueue::push(int descriptor, std::string text) {
  bytes_ += text.size();
  if (!text.empty()) texts_.push_back({descriptor, std::move(text)});
}

std::optional<int> OutputQueue::write_some() {
  while (!texts_.empty() && is_writable(texts_.front().descriptor)) {
    Text& text = texts_.front();
    const int descriptor = text.descriptor;
    // A writable pipe has room for this much.
    const std::string_view piece = std::string_view(text.bytes).substr(text.written, PIPE_BUF);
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

OutputStream::OutputStream(system::Descriptor pipe, int destination, std::string label)
    : pipe_(std::move(pipe)), destination_(destination), label_(std::move(label)) {}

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
  unfinished_.append(buffer.data(), static_cast<std::size_t>(count));
  const std::size_t newline = unfinished_.rfind('\n');
  if (newline != std::string::npos) pass_on(newline + 1, queue);
  if (unfinished_.size() > longest_whole_line) pass_on_unfinished_line(queue);
  return true;
}

void OutputStream::pass_on(std::size_t length, OutputQueue& queue) {
  std::string text;
  for (std::string_view rest(unfinished_.data(), length); !rest.empty();) {
    const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
    if (at_line_start_) text += label_;
    text += line;
    at_line_start_ = line.ends_with('\n');
    rest.remove_prefix(line.size());
  }
  unfinished_.erase(0, length);
  queue.push(destination_, std::move(text));
}

}  // namespace verbatim::tools
