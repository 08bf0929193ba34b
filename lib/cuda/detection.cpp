#include "lib/cuda/detection.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <utility>

#include "lib/cuda/memory.hpp"

namespace verbatim::cuda {
namespace {

/// Stands in for the bookmark while there is none, so that every call looks.
link_map endless{.l_addr = 0, .l_name = nullptr, .l_ld = nullptr, .l_next = &endless, .l_prev = nullptr};

std::uint64_t libraries_ever_loaded() {
  std::uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* result) {
        *static_cast<std::uint64_t*>(result) = info->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

/// Returns null if it cannot be loaded.
const link_map* move_bookmark_to_the_end() {
  static void* library = nullptr;
  bookmark = &endless;
  if (library) dlclose(library);
  library = dlopen(installed_file("bookmark.so").c_str(), RTLD_LAZY);
  link_map* place = nullptr;
  if (library) dlinfo(library, RTLD_DI_LINKMAP, &place);
  return place;
}

}  // namespace

const link_map* bookmark = &endless;

bool is_driver_loaded() {
  static std::uint64_t loaded_at_last_look = 0;
  if (is_in_use() || sign_of_driver() == 0 || libraries_ever_loaded() == loaded_at_last_look) return is_in_use();
  // A library that comes after the bookmark shows there, and one that came before is found by the look.
  const link_map* place = move_bookmark_to_the_end();
  loaded_at_last_look = libraries_ever_loaded();
  if (find_in_driver("cuInit")) {
    datatype::installed_device_memory = &memory();
  } else if (place) {
    bookmark = place;
  }
  // The program may yet ask for the error of a call of its own, and must not get this one's.
  dlerror();
  return is_in_use();
}

bool load_driver() { return is_driver_loaded() || (dlopen(driver_name, RTLD_LAZY) && is_driver_loaded()); }

bool may_come_into_use() { return is_driver_loaded() || access("/dev/nvidiactl", F_OK) == 0; }

std::filesystem::path installed_file(const char* name) {
  // Never destroyed, since a program may call MPI from an exit handler.
  static const auto& folder = *[] {
    Dl_info own{};
    dladdr(&endless, &own);
    std::error_code unknown;
    return new std::filesystem::path(std::filesystem::canonical(own.dli_fname, unknown).parent_path() / "verbatim");
  }();
  return folder / name;
}

}  // namespace verbatim::cuda
