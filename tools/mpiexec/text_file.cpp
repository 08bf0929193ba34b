#include "tools/mpiexec/text_file.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <stdexcept>

#include "lib/system/descriptor.hpp"
#include "lib/system/errors.hpp"
#include "lib/system/text.hpp"

namespace verbatim::tools {
namespace {

constexpr std::size_t largest_file = 64 << 20;

std::string contents_of(const std::string& path) {
  const system::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 65536> part;
  for (ssize_t length = 1; length != 0;) {
    length = file ? TEMP_FAILURE_RETRY(::read(file.get(), part.data(), part.size())) : -1;
    if (length < 0) system::throw_errno("cannot read " + system::quoted_text(path));
    text.append(part.data(), length);
    if (text.size() > largest_file)
      throw std::runtime_error(system::quoted_text(path) + " has more than 64 MiB; is it the right file?");
  }
  return text;
}

/// Windows saves UTF-16 with a mark before it. No host or flag needs more than its first 65,536 characters.
std::string as_utf8(std::string text) {
  if (text.starts_with("\xef\xbb\xbf")) return text.substr(3);
  const bool is_big_endian = text.starts_with("\xfe\xff");
  if (!is_big_endian && !text.starts_with("\xff\xfe")) return text;
  std::string narrow;
  for (std::size_t at = 2; at + 1 < text.size(); at += 2) {
    const unsigned code = static_cast<unsigned char>(text[at + !is_big_endian]) << 8 |
                          static_cast<unsigned char>(text[at + is_big_endian]);
    if (code >= 0x800) narrow += static_cast<char>(0xe0 | code >> 12);
    if (code >= 0x80) narrow += static_cast<char>(code >= 0x800 ? 0x80 | (code >> 6 & 0x3f) : 0xc0 | code >> 6);
    narrow += static_cast<char>(code >= 0x80 ? 0x80 | (code & 0x3f) : code);
  }
  return narrow;
}

/// The length of the blank at the start, which may be one that text from the web has.
std::size_t blank_at(std::string_view text) {
  for (const std::string_view blank : {" ", "\t", "\f", "\v", "\xc2\xa0", "\xe2\x80\x8b", "\xef\xbb\xbf"}) {
    if (text.starts_with(blank)) return blank.size();
  }
  return 0;
}

Words words_of(std::string_view text, const std::string& place) {
  Words words;
  bool is_in_word = false;
  while (!text.empty() && (text[0] != '#' || is_in_word)) {
    if (const std::size_t blank = blank_at(text)) {
      is_in_word = false;
      text.remove_prefix(blank);
      continue;
    }
    if (!std::exchange(is_in_word, true)) words.emplace_back();
    const bool is_quote = text[0] == '"' || text[0] == '\'';
    const std::size_t last = is_quote ? text.find(text[0], 1) : 0;
    if (last == std::string_view::npos) throw std::runtime_error(place + ": a quote is not closed");
    if (text[0] == '\0') throw std::runtime_error(place + ": this is not text; save the file as UTF-8");
    words.back() += is_quote ? text.substr(1, last - 1) : text.substr(0, 1);
    text.remove_prefix(last + 1);
  }
  return words;
}

}  // namespace

std::vector<Line> read_lines(const std::string& path) {
  const std::string text = as_utf8(contents_of(path)), name = system::quoted_text(path);
  std::vector<Line> lines;
  for (std::size_t at = 0, number = 1; at < text.size(); ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n", at), text.size());
    Line line{name + ", line " + std::to_string(number), {}};
    line.words = words_of(std::string_view(text).substr(at, end - at), line.place);
    if (!line.words.empty()) lines.push_back(std::move(line));
    at = end + (text.compare(end, 2, "\r\n") == 0 ? 2 : 1);
  }
  return lines;
}

}  // namespace verbatim::tools
