#include "lib/system/pmi_wire.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "lib/system/text.hpp"

namespace verbatim::system {
namespace {

constexpr std::string_view hex_digits = "0123456789abcdef";

}  // namespace

std::string_view PmiLine::operator[](std::string_view key) const {
  for (const std::string_view field : split(text_, ' ')) {
    if (field.starts_with(key) && field.substr(key.size()).starts_with('=')) return field.substr(key.size() + 1);
  }
  return {};
}

bool PmiChannel::send(std::string line) {
  line += '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t sent = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) rest.remove_prefix(static_cast<std::size_t>(sent));
  }
  return true;
}

bool PmiChannel::receive() {
  std::array<char, 4096> buffer;
  const ssize_t count = ::recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count <= 0) return count < 0 && (errno == EINTR || errno == EAGAIN);
  received_.append(buffer.data(), static_cast<std::size_t>(count));
  return received_.size() <= longest_line_ || received_.find('\n', searched_) != std::string::npos;
}

std::optional<PmiLine> PmiChannel::next_line() {
  const std::size_t end = received_.find('\n', searched_);
  searched_ = end == std::string::npos ? received_.size() : 0;
  if (end == std::string::npos) return std::nullopt;
  PmiLine line(received_.substr(0, end));
  received_.erase(0, end + 1);
  return line;
}

std::string encode_pmi_value(std::string_view bytes) {
  std::string text = "x";
  for (const char byte : bytes) {
    text += hex_digits[static_cast<unsigned char>(byte) / 16];
    text += hex_digits[static_cast<unsigned char>(byte) % 16];
  }
  return text;
}

std::optional<std::string> decode_pmi_value(std::string_view text) {
  if (!text.starts_with('x') || text.size() % 2 == 0) return std::nullopt;
  if (text.find_first_not_of(hex_digits, 1) != std::string_view::npos) return std::nullopt;
  std::string bytes;
  for (std::size_t i = 1; i < text.size(); i += 2) {
    bytes += static_cast<char>(hex_digits.find(text[i]) * 16 + hex_digits.find(text[i + 1]));
  }
  return bytes;
}

}  // namespace verbatim::system
