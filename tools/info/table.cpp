#include "tools/info/table.hpp"

#include <algorithm>

#include "lib/system/text.hpp"

namespace verbatim::tools {
namespace {

using system::quoted_text;

/// A cell may hold the user's text, which must not steer the terminal.
std::string printable(std::string_view cell) {
  const bool has_control =
      std::ranges::any_of(cell, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; });
  return has_control ? quoted_text(cell) : std::string(cell);
}

std::string aligned_rows(const Table& table) {
  if (table.rows.empty()) return "  none\n";
  std::vector<std::string> lines(table.rows.size() + 1);
  for (std::size_t column = 0; column + table.json_only_columns < table.columns.size(); ++column) {
    const std::size_t start = std::ranges::max(lines, {}, &std::string::size).size() + 2;
    for (std::size_t line = 0; line < lines.size(); ++line) {
      lines[line].resize(start, ' ');
      lines[line] += printable(line == 0 ? table.columns[column] : table.rows[line - 1].at(column));
    }
  }
  std::string text;
  for (const std::string& line : lines) text.append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
  return text;
}

std::string json_rows(const Table& table) {
  std::string json;
  for (const std::vector<std::string>& row : table.rows) {
    json += json.empty() ? "\n    {" : ",\n    {";
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      json += (column == 0 ? "" : ", ") + quoted_text(table.columns[column]) + ": " + quoted_text(row.at(column));
    }
    json += '}';
  }
  return json;
}

}  // namespace

std::string as_text(std::span<const Table> tables) {
  std::string text;
  for (const Table& table : tables) {
    text.append(text.empty() ? "" : "\n").append(table.title).append("\n").append(aligned_rows(table));
  }
  return text;
}

std::string as_json(std::span<const Table> tables) {
  std::string json;
  for (const Table& table : tables) {
    json += (json.empty() ? "{\n  " : ",\n  ") + quoted_text(table.name) + ": [" + json_rows(table) + "\n  ]";
  }
  return json + "\n}\n";
}

}  // namespace verbatim::tools
