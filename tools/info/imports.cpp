// `ldd` finds the libraries as the loader would, and `nm` reads what each imports.
#include "tools/info/imports.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <map>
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
  auto [reading, writing] = system::Pipe();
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

struct Program {
  /// It and its libraries, but for those of MPI.
  std::vector<std::string> files;
  /// With our libraries for each.
  std::map<std::string_view, std::set<std::string>> abis{};
  /// An MPI whose ABI we lack.
  std::string other_mpi{};
};

/// Returns whether it is a library of MPI.
bool note_mpi(Program& program, std::string_view name) {
  if (!name.starts_with("libmpi")) return false;
  const fs::path libraries = fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib";
  const bool is_standard = name.starts_with("libmpi_abi.") || name.starts_with("libmpifort_abi.");
  for (const auto& [abi, folder] : {std::pair{"MPICH", "verbatim-abi/mpich"},
                                    {"Open MPI", "verbatim-abi/openmpi"},
                                    {"standard", is_standard ? "" : "absent"}}) {
    if (!fs::exists(libraries / folder / name)) continue;
    program.abis[abi].insert(libraries / folder / name);
    return true;
  }
  if (!is_standard && !name.starts_with("libmpi.so") && !name.starts_with("libmpich.so")) return false;
  program.other_mpi = name;
  return true;
}

Program with_libraries(const std::string& path) {
  const std::optional<std::string> listing = output_of({"ldd", path.c_str()});
  if (!listing) {
    throw std::runtime_error(quoted_text(path) +
                             " is not a dynamically linked program or a shared library; for a script, name the "
                             "compiled module that calls MPI");
  }
  Program program{{path}};
  constexpr std::string_view arrow = " => ";
  for (const std::string_view line : system::split(*listing, '\n')) {
    const std::size_t name_end = line.find(arrow);
    const std::string_view place =
        system::trim(name_end == std::string_view::npos ? line : line.substr(name_end + arrow.size()));
    const std::string_view name = system::trim(line.substr(0, name_end));
    if (note_mpi(program, name)) continue;
    if (place.find('/') != std::string_view::npos) {
      program.files.emplace_back(place.substr(0, place.rfind(" (")));
    } else if (place == "not found") {
      throw std::runtime_error(quoted_text(path) + " needs " + quoted_text(name) +
                               ", which is not found; set LD_LIBRARY_PATH as you would to run it");
    }
  }
  return program;
}

struct Symbols {
  std::set<std::string> defined;
  /// Each with the file that imports it. A weak one may be absent.
  struct Import {
    std::string name, file;
    bool is_weak;
  };
  std::vector<Import> imports;

  void add(const std::string& file) {
    const auto listing = output_of({"nm", "--dynamic", "--portability", "--", file.c_str()});
    if (!listing) throw std::runtime_error("nm cannot read " + quoted_text(file) + "; check its permissions");
    for (const std::string_view line : system::split(*listing, '\n')) {
      const std::string name(line.substr(0, line.find_first_of(" @")));
      if (!is_of_mpi(name)) continue;
      const char type = line.at(line.find(' ') + 1);
      if (type == 'U' || type == 'w' || type == 'v') {
        imports.push_back({name, file, type != 'U'});
      } else {
        defined.insert(name);
      }
    }
  }

  static bool is_of_mpi(std::string_view name) {
    const std::string lower = system::lower_case(name.substr(0, 8));
    return std::ranges::any_of(
        std::array{"mpi_", "pmpi_", "mpix_", "pmpix_", "mpir_", "ompi_", "__mpi_", "__pmpi_", "_zn3mpi"},
        [&](const char* start) { return lower.starts_with(start); });
  }
};

/// Under any of its names in C or Fortran. Of another ABI's extensions, Verbatim has few.
bool is_refused(std::string_view symbol, bool has_other_abi) {
  static const std::vector<std::string> unsupported{
#include "unsupported_functions.inc"
  };
  const std::string name = system::lower_case(symbol.substr(symbol.starts_with("PMPI") || symbol.starts_with("pmpi")));
  if (name.starts_with("mpix_"))
    return has_other_abi && name.find("query") == std::string::npos &&
           (!name.ends_with("_init") || name.find("threadcomm") != std::string::npos);
  return std::ranges::any_of(unsupported, [&](const std::string& function) {
    const std::string lower = system::lower_case(function);
    return name == lower || name == lower + '_' || name == lower + "_f08_";
  });
}

}  // namespace

ProgramReport report_on_program(const std::string& name) {
  const Program program = with_libraries(find_program(name));
  Symbols symbols, ours;
  for (const std::string& file : program.files) symbols.add(file);
  std::string abis = program.other_mpi;
  for (const auto& [abi, libraries] : program.abis) {
    abis += (abis.empty() ? "" : " and ") + std::string(abi);
    for (const std::string& library : libraries) ours.add(library);
  }

  Table missing{"missing", "Imported symbols that Verbatim lacks", {"symbol", "file"}};
  Table unsupported{"unsupported", "Imported functions that Verbatim does not support", {"function", "file"}};
  const bool has_other_abi = !program.abis.contains("standard");
  for (const Symbols::Import& import : symbols.imports) {
    if (symbols.defined.contains(import.name)) continue;
    if (!program.abis.empty() && !ours.defined.contains(import.name)) {
      if (!import.is_weak) missing.rows.push_back({import.name, import.file});
    } else if (is_refused(import.name, has_other_abi)) {
      unsupported.rows.push_back({import.name, import.file});
    }
  }

  const std::string obstacle = !program.other_mpi.empty() ? "no: Verbatim lacks that ABI; build it again with mpicc"
                               : program.abis.size() > 1  ? "no: it needs two ABIs at once"
                               : !missing.rows.empty()
                                   ? "no: it needs the symbols below; build it again with mpicc or mpifort"
                               : !unsupported.rows.empty() ? "yes, unless it calls a function below"
                                                           : "";
  const char* otherwise = abis.empty() ? "it links no shared MPI library, but may load one later" : "yes";
  const Table summary{"program",
                      "Program",
                      {"ABI", "runs on Verbatim"},
                      {{abis.empty() ? "unknown" : abis, obstacle.empty() ? otherwise : obstacle}}};
  return {{summary, missing, unsupported}, obstacle.empty()};
}

}  // namespace verbatim::tools
