#include "tools/mpiexec/options.hpp"

#include <cstdlib>
#include <stdexcept>

#include "lib/system/text.hpp"
#include "tools/mpiexec/flags.hpp"
#include "tools/mpiexec/text_file.hpp"

namespace verbatim::tools {
namespace {

/// Moves what follows the first equals sign of `word` to the values.
void split_at_equals(std::string& word, Words& values) {
  const std::size_t equals = word.find('=');
  if (equals == std::string::npos) return;
  std::string value = word.substr(equals + 1);
  word.resize(equals);
  values.push_back(std::move(value));
}

/// Each line is a program, as if a colon stood between them.
Words programs_in(const std::string& path) {
  Words words;
  for (const Line& line : read_lines(path)) {
    if (!words.empty() && words.back() != ":" && line.words.front() != ":") words.emplace_back(":");
    words.insert(words.end(), line.words.begin(), line.words.end());
  }
  if (words.empty()) throw std::runtime_error(system::quoted_text(path) + " names no program; write one on each line");
  return words;
}

/// Test harnesses set this for any launcher. As with MPICH's, 0 or less means no limit.
std::optional<int> timeout_from_environment() {
  const char* value = std::getenv("MPIEXEC_TIMEOUT");
  const std::string_view text = system::trim(value ? value : "");
  const std::optional<int> seconds = text.empty() ? 0 : system::parse_int(text);
  if (!seconds) throw std::runtime_error("MPIEXEC_TIMEOUT needs a number of seconds, not \"" + std::string(text) + '"');
  return *seconds > 0 ? seconds : std::nullopt;
}

class Parser {
 public:
  explicit Parser(Words words) { options_.words = std::move(words); }

  Options parse() {
    while (true) {
      Program program;
      while (has_more() && words()[next_].starts_with('-') && !next_is("--")) parse_flag(program);
      if (options_.help || options_.version) return options_;
      if (next_is("--")) ++next_;
      while (has_more() && !next_is(":")) program.arguments.push_back(take());
      if (program.arguments.empty()) throw std::runtime_error("no program to start; try mpiexec -n 2 ./program");
      options_.programs.push_back(std::move(program));
      if (!has_more()) break;
      ++next_;
    }
    if (!options_.timeout_seconds) options_.timeout_seconds = timeout_from_environment();
    return options_;
  }

 private:
  Words& words() { return options_.words; }
  bool has_more() { return next_ < words().size(); }
  bool next_is(std::string_view word) { return has_more() && words()[next_] == word; }
  std::string take() { return words()[next_++]; }

  void parse_flag(Program& program) {
    const auto start = static_cast<std::ptrdiff_t>(next_);
    Use use{options_, program, take(), {}};
    split_at_equals(use.flag, use.values);
    const Flag& flag = find_flag(use.flag);
    const std::size_t wanted = system::split(flag.values, ' ').size();
    if (use.values.size() > wanted) throw std::runtime_error(use.flag + " takes no value");
    while (use.values.size() < wanted) {
      if (!has_more()) throw std::runtime_error(use.flag + " must be followed by " + std::string(flag.values));
      use.values.push_back(take());
      if (use.values.size() < wanted) split_at_equals(use.values.back(), use.values);
    }
    if (flag.apply) return flag.apply(use);

    if (std::exchange(has_read_file_, true)) throw std::runtime_error(use.flag + " can be given only once");
    const Words more = programs_in(use.values[0]);
    // Flags that follow the file's name would otherwise be its last program's arguments.
    words().erase(words().begin() + start, words().begin() + static_cast<std::ptrdiff_t>(next_));
    words().insert(words().end(), more.begin(), more.end());
    next_ = start;
  }

  Options options_;
  std::size_t next_ = 0;
  bool has_read_file_ = false;
};

}  // namespace

Options parse_options(Words words) { return Parser(std::move(words)).parse(); }

}  // namespace verbatim::tools
