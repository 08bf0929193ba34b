// Version 1 of the process management interface: lines of "key=value" fields over a socket.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "lib/system/descriptor.hpp"

namespace verbatim::system {

class PmiLine {
 public:
  explicit PmiLine(std::string text) : text_(std::move(text)) {}

  /// The value of a field, or empty text. Fields differ between launchers, so they are found by key.
  std::string_view operator[](std::string_view key) const;
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

inline constexpr std::size_t longest_pmi_request = 4096;
/// Slurm sends its map of hosts in one line, which can take some 15 bytes for each rank.
inline constexpr std::size_t longest_pmi_reply = 64 << 20;

/// Either end of the socket between a rank and its launcher.
class PmiChannel {
 public:
  explicit PmiChannel(Descriptor socket, std::size_t longest_line = longest_pmi_request)
      : socket_(std::move(socket)), longest_line_(longest_line) {}

  int descriptor() const { return socket_.get(); }
  /// Returns false if the other end has gone.
  bool send(std::string line);
  /// Takes in what has arrived, without blocking. Returns false if the other end has gone or sends an endless line.
  bool receive();
  std::optional<PmiLine> next_line();

 private:
  Descriptor socket_;
  std::size_t longest_line_;
  std::string received_;
  /// So much of `received_` is known to hold no newline.
  std::size_t searched_ = 0;
};

/// Values may hold neither spaces nor arbitrary bytes, and may not be empty.
std::string encode_pmi_value(std::string_view bytes);
std::optional<std::string> decode_pmi_value(std::string_view text);

}  // namespace verbatim::system
