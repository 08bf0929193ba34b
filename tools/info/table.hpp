// Everything that verbatim-info says is a table, so that people and programs get the same facts.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace verbatim::tools {

struct Table {
  std::string_view name;
  std::string_view title;
  std::vector<std::string_view> columns;
  std::vector<std::vector<std::string>> rows{};
  /// So many of the last columns are too long for a terminal, and appear only in JSON.
  std::size_t json_only_columns = 0;
};

std::string as_text(std::span<const Table> tables);
/// One object that holds, under each table's name, an array with an object for each row.
std::string as_json(std::span<const Table> tables);

}  // namespace verbatim::tools
