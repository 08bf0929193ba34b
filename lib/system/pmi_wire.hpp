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

/// Either end of the socket between a rank and its launcher.
class PmiChannel {
 public:
  explicit PmiChannel(Descriptor socket) : socket_(std::move(socket)) {}

  int descriptor() const { return socket_.get(); }
  /// Returns false if the other end has gone.
  bool send(std::string line);
  /// Takes in what has arrived, without blocking. Returns false if the other end has gone or sends an endless line.
  bool receive();
  std::optional<PmiLine> next_line();

 private:
  Descriptor socket_;
  std::string received_;
};

/// Values may hold neither spaces nor arbitrary bytes, and may not be empty.
std::string encode_pmi_value(std::string_view bytes);
std::optional<std::string> decode_pmi_value(std::string_view text);

}  // namespace verbatim::system
