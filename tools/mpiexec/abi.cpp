#include "tools/mpiexec/abi.hpp"

#include <elf.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "lib/system/text.hpp"

namespace verbatim::tools {
namespace {

namespace fs = std::filesystem;

/// Zeros past the end of the file.
template <class T>
T read_at(std::ifstream& file, std::uint64_t offset) {
  T value{};
  file.seekg(static_cast<std::streamoff>(offset)).read(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

/// The folders in which an executable asks the loader to look, joined by colons.
std::string run_path_of(const fs::path& program) {
  std::ifstream file(program, std::ios::binary);
  const auto header = read_at<Elf64_Ehdr>(file, 0);
  if (!std::equal(header.e_ident, header.e_ident + SELFMAG, ELFMAG) || header.e_ident[EI_CLASS] != ELFCLASS64)
    return "";
  const auto section = [&](std::size_t index) {
    return read_at<Elf64_Shdr>(file, header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  std::string folders;
  for (std::size_t index = 0; index < header.e_shnum && file; ++index) {
    const Elf64_Shdr dynamic = section(index);
    for (std::size_t at = 0; dynamic.sh_type == SHT_DYNAMIC && at < dynamic.sh_size && file; at += sizeof(Elf64_Dyn)) {
      const auto entry = read_at<Elf64_Dyn>(file, dynamic.sh_offset + at);
      if (entry.d_tag != DT_RUNPATH && entry.d_tag != DT_RPATH) continue;
      const std::uint64_t text = section(dynamic.sh_link).sh_offset + entry.d_un.d_val;
      std::getline(file.seekg(static_cast<std::streamoff>(text)), folders, '\0');
    }
  }
  return folders;
}

/// As the rank will find it.
fs::path locate(const Program& program, std::string_view path) {
  const std::string& name = program.arguments.front();
  const fs::path start = program.folder.value_or(".");
  std::error_code absent;
  for (const std::string_view folder : system::split(name.find('/') == std::string::npos ? path : "", ':')) {
    if (fs::is_regular_file(start / folder / name, absent)) return fs::canonical(start / folder / name, absent);
  }
  return fs::canonical(start / name, absent);
}

bool looks_in(const fs::path& program, const fs::path& libraries) {
  constexpr std::string_view origin = "$ORIGIN";
  const std::string folders = run_path_of(program);
  return std::ranges::any_of(system::split(folders, ':'), [&](std::string_view folder) {
    const fs::path place = folder.starts_with(origin)
                               ? program.parent_path().native() + std::string(folder.substr(origin.size()))
                               : std::string(folder);
    std::error_code absent;
    return fs::equivalent(place, libraries, absent);
  });
}

}  // namespace

Environment abi_variables(const Options& options, const Program& program, const Environment& environment) {
  const auto value_of = [&](const char* name) { return environment.contains(name) ? environment.at(name) : ""; };
  std::error_code absent;
  const fs::path libraries = fs::read_symlink("/proc/self/exe", absent).parent_path().parent_path() / "lib";
  const std::string redirector = libraries / "verbatim-abi/redirect.so";
  if (options.abi == "none") return {};
  if (!fs::exists(redirector, absent)) {
    if (options.abi.empty()) return {};
    throw std::runtime_error("--abi needs " + redirector +
                             ", which this installation lacks; build Verbatim with Python 3");
  }
  if (options.abi.empty() && looks_in(locate(program, options.path + ':' + value_of("PATH")), libraries)) return {};

  const auto before = [&](const std::string& own, const char* name) {
    const std::string given = value_of(name);
    return given.starts_with(own) ? given : own + (given.empty() ? "" : ":") + given;
  };
  // With an auditor, the loader lays out thread storage before it knows the libraries, and some need much of it.
  // The auditor may raise the first digit.
  Environment variables{{"LD_AUDIT", before(redirector, "LD_AUDIT")},
                        {"GLIBC_TUNABLES", before("glibc.rtld.optional_static_tls=0x004000", "GLIBC_TUNABLES")}};
  // Valgrind splits its variable at blanks, and has no quoting.
  if (const std::string file = libraries / "verbatim-abi/valgrind.supp";
      file.find_first_of(" \t\n") == std::string::npos)
    variables["VALGRIND_OPTS"] = "--suppressions=" + file + ' ' + value_of("VALGRIND_OPTS");
  if (!options.abi.empty()) variables["MPIEXEC_ABI"] = options.abi;
  return variables;
}

}  // namespace verbatim::tools
