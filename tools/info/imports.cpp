// `ldd` finds the libraries as the loader would, and `nm` reads what each imports.
#include "tools/info/imports.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <set>
#include <stdexcept>

#include "lib/system/descriptor.hpp"
#include "lib/system/errors.hpp"
#include "lib/system/text.hpp"

namespace verbatim::tools {
namespace {

namespace fs = std::filesystem;
using system::quoted_text;

/// What a command prints, or nothing if it fails. No shell sees the arguments.
std::optional<std::string> output_of(std::vector<const char*> command) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) system::throw_errno("cannot make a pipe");
  const system::Descriptor reading(ends[0]);
  system::Descriptor writing(ends[1]);
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, writing.get(), STDOUT_FILENO);
  ::posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  command.push_back(nullptr);
  pid_t child = 0;
  const int error = ::posix_spawnp(&child, command[0], &actions, nullptr, const_cast<char**>(command.data()), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw std::runtime_error(std::string("cannot run ") + command[0] + ": " + std::strerror(error) +
                             "; reading a program needs ldd, and nm from binutils");
  }
  writing = {};

  std::string output;
  std::array<char, 4096> part{};
  for (ssize_t length = 0; (length = ::read(reading.get(), part.data(), part.size())) > 0;)
    output.append(part.data(), length);
  int status = 1;
  ::waitpid(child, &status, 0);
  return status == 0 ? std::optional(output) : std::nullopt;
}

/// The path is absolute, so that no command takes it for an option.
std::string find_program(const std::string& name) {
  const char* path = name.find('/') == std::string::npos ? std::getenv("PATH") : nullptr;
  std::vector<std::string_view> folders = system::split(path ? path : "", ':');
  folders.insert(folders.begin(), "");
  for (const std::string_view folder : folders) {
    std::error_code unreadable;
    if (const fs::path file = fs::path(folder) / name; fs::is_regular_file(file, unreadable))
      return fs::canonical(file);
  }
  throw std::runtime_error("there is no file " + quoted_text(name) +
                           "; give the path of a program or a shared library");
}

std::vector<std::string> with_libraries(const std::string& program) {
  const std::optional<std::string> listing = output_of({"ldd", program.c_str()});
  if (!listing) {
    throw std::runtime_error(quoted_text(program) +
                             " is not a dynamically linked program or a shared library; for a script, name the "
                             "compiled module that calls MPI");
  }
  std::vector<std::string> files{program};
  constexpr std::string_view arrow = " => ";
  for (const std::string_view line : system::split(*listing, '\n')) {
    const std::size_t name_end = line.find(arrow);
    const std::string_view place =
        system::trim(name_end == std::string_view::npos ? line : line.substr(name_end + arrow.size()));
    const std::string_view name = system::trim(line.substr(0, name_end));
    if (place.find('/') != std::string_view::npos) {
      files.emplace_back(place.substr(0, place.rfind(" (")));
    } else if (place == "not found" && !name.starts_with("libmpi_abi.so")) {
      throw std::runtime_error(quoted_text(program) + " needs " + quoted_text(name) +
                               ", which is not found; set LD_LIBRARY_PATH as you would to run it");
    }
  }
  return files;
}

}  // namespace

Table unsupported_import_table(const std::string& program) {
  const std::set<std::string_view> unsupported{
#include "unsupported_functions.inc"
  };
  Table table{"unsupported", "Imported functions that Verbatim does not support", {"function", "file"}};
  for (const std::string& file : with_libraries(find_program(program))) {
    const auto symbols = output_of({"nm", "--dynamic", "--undefined-only", "--portability", "--", file.c_str()});
    if (!symbols) throw std::runtime_error("nm cannot read " + quoted_text(file) + "; check its permissions");
    for (const std::string_view line : system::split(*symbols, '\n')) {
      const std::string_view symbol = line.substr(0, line.find_first_of(" @"));
      if (unsupported.contains(symbol.substr(symbol.starts_with("PMPI_"))))
        table.rows.push_back({std::string(symbol), file});
    }
  }
  return table;
}

}  // namespace verbatim::tools
