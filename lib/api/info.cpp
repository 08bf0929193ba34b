#include "lib/api/info.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "lib/api/arguments.hpp"
#include "lib/system/text.hpp"

namespace verbatim::api {
namespace {

using objects::Hints;
using objects::Info;

Hints& hints_in(MPI_Info info) { return lookup<Info>(info, "info").hints; }

std::string_view checked_key(const char* key) {
  const std::size_t length = key ? strnlen(key, MPI_MAX_INFO_KEY) : 0;
  if (length == 0 || length == MPI_MAX_INFO_KEY)
    fail(MPI_ERR_INFO_KEY, "key must have 1 to ", MPI_MAX_INFO_KEY - 1, " characters");
  return {key, length};
}

void create(MPI_Info* info) { give_info({}, info); }
void create_env(int argc, char** argv, MPI_Info* info) { give_info(describe_environment(argc, argv), info); }
void dup(MPI_Info info, MPI_Info* newinfo) { give_info(hints_in(info), newinfo); }

void free_info(MPI_Info* info) {
  objects::Handles::take_back(lookup_to_free<Info>(info, "info"));
  *info = MPI_INFO_NULL;
}

void set(MPI_Info info, const char* key, const char* value) {
  Hints& hints = hints_in(info);
  const std::string_view name = checked_key(key);
  if (!value || strnlen(value, MPI_MAX_INFO_VAL + 1) > MPI_MAX_INFO_VAL) {
    fail(MPI_ERR_INFO_VALUE, "value must be a string of at most ", MPI_MAX_INFO_VAL, " characters");
  }
  hints.set(name, value);
}

void erase(MPI_Info info, const char* key) {
  if (!hints_in(info).erase(checked_key(key))) fail(MPI_ERR_INFO_NOKEY, "info has no key \"", key, "\"");
}

const std::string* find(MPI_Info info, const char* key, int* flag) {
  const std::string* value = hints_in(info).get(checked_key(key));
  at(flag, "flag") = value != nullptr;
  return value;
}

void get(MPI_Info info, const char* key, int valuelen, char* value, int* flag) {
  if (valuelen < 0) fail(MPI_ERR_ARG, "valuelen is ", valuelen, ", and must not be negative");
  if (const std::string* found = find(info, key, flag)) store_text(value, valuelen + std::size_t{1}, *found, "value");
}

void get_string(MPI_Info info, const char* key, int* buflen, char* value, int* flag) {
  if (at(buflen, "buflen") < 0) fail(MPI_ERR_ARG, "buflen is ", *buflen, ", and must not be negative");
  const std::string* found = find(info, key, flag);
  if (!found) return;
  if (*buflen > 0) store_text(value, *buflen, *found, "value");
  *buflen = static_cast<int>(found->size()) + 1;
}

void get_valuelen(MPI_Info info, const char* key, int* valuelen, int* flag) {
  if (const std::string* found = find(info, key, flag)) at(valuelen, "valuelen") = static_cast<int>(found->size());
}

void get_nkeys(MPI_Info info, int* nkeys) { at(nkeys, "nkeys") = static_cast<int>(hints_in(info).entries().size()); }

void get_nthkey(MPI_Info info, int n, char* key) {
  const auto& entries = hints_in(info).entries();
  if (n < 0 || n >= std::ssize(entries)) fail(MPI_ERR_ARG, "n is ", n, ", but info has ", entries.size(), " keys");
  store_text(key, MPI_MAX_INFO_KEY, entries[n].first, "key");
}

}  // namespace

Hints describe_environment(int argc, char** argv) {
  Hints hints;
  const auto set_if_short = [&](const char* key, std::string_view value) {
    if (!value.empty() && value.size() < MPI_MAX_INFO_VAL) hints.set(key, value);
  };
  set_if_short("command", program_invocation_name);
  std::string arguments;
  for (int index = 1; argv && index < argc; ++index) arguments += objects::text_of(index > 1 ? " " : "", argv[index]);
  set_if_short("argv", arguments);
  utsname names{};
  uname(&names);
  set_if_short("host", names.nodename);
  set_if_short("arch", names.machine);
  std::error_code unknown;
  set_if_short("wdir", std::filesystem::current_path(unknown).native());
  hints.set("mpi_memory_alloc_kinds", memory_kinds());
  return hints;
}

/// A kind that is asked for and supported must come back as it was spelt.
std::string memory_kinds(const std::string* requested) {
  const char* setting = std::getenv("VERBATIM_MEMORY_ALLOC_KINDS");
  const std::string wanted = requested ? *requested : setting ? setting : "";
  std::vector<std::string_view> kinds{"mpi", "system"};
  const auto add = [&](std::string_view kind) {
    if (std::ranges::count(kinds, kind) == 0) kinds.push_back(kind);
  };
  for (std::string_view kind : system::split(wanted, ',')) {
    kind = system::trim(kind);
    const bool is_of_mpi = kind == "mpi:alloc_mem" || kind == "mpi:win_allocate" || kind == "mpi:win_allocate_shared";
    const bool is_of_cuda = kind == "cuda" || kind == "cuda:device" || kind == "cuda:host" || kind == "cuda:managed";
    if (is_of_mpi || (is_of_cuda && cuda::load_driver())) add(kind);
  }
  if (cuda::may_come_into_use()) add("cuda");
  std::string list;
  for (const std::string_view kind : kinds) list += objects::text_of(list.empty() ? "" : ",", kind);
  return list;
}

std::size_t minimum_alignment(const Hints& hints) {
  const std::string* wanted = hints.get("mpi_minimum_memory_alignment");
  const std::optional<std::size_t> bytes = wanted ? system::parse_size(*wanted) : 1;
  if (!bytes || !std::has_single_bit(*bytes))
    fail(MPI_ERR_INFO_VALUE, "mpi_minimum_memory_alignment must be a power of two");
  return *bytes;
}

void give_info(Hints hints, MPI_Info* info) {
  MPI_Info& handle = at(info, "info");
  handle = process().handles.give(*objects::make<Info>(std::move(hints)));
}

VERBATIM_EXPORT_ANY_TIME(Info_create, 1, create)
VERBATIM_EXPORT_ANY_TIME(Info_create_env, 3, create_env)
VERBATIM_EXPORT_ANY_TIME(Info_dup, 2, dup)
VERBATIM_EXPORT_ANY_TIME(Info_free, 1, free_info)
VERBATIM_EXPORT_ANY_TIME(Info_set, 3, set)
VERBATIM_EXPORT_ANY_TIME(Info_delete, 2, erase)
VERBATIM_EXPORT_ANY_TIME(Info_get, 5, get)
VERBATIM_EXPORT_ANY_TIME(Info_get_string, 5, get_string)
VERBATIM_EXPORT_ANY_TIME(Info_get_valuelen, 4, get_valuelen)
VERBATIM_EXPORT_ANY_TIME(Info_get_nkeys, 2, get_nkeys)
VERBATIM_EXPORT_ANY_TIME(Info_get_nthkey, 3, get_nthkey)

}  // namespace verbatim::api
