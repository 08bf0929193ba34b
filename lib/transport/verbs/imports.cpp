#include "lib/transport/verbs/imports.hpp"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <sys/mman.h>

#include <atomic>
#include <cstring>

#include "lib/system/mapping.hpp"
#include "lib/transport/verbs/ranges.hpp"

namespace verbatim::transport::verbs {
namespace {

/// The executable or a shared library, once the loader has relocated it.
class LoadedObject {
 public:
  explicit LoadedObject(const dl_phdr_info& info) : base_(info.dlpi_addr), segments_(info.dlpi_phdr, info.dlpi_phnum) {}

  bool redirect(std::span<const Redirection> redirections) const {
    const auto* symbols = table<Elf64_Sym>(DT_SYMTAB);
    const auto* names = table<char>(DT_STRTAB);
    for (const auto& [start, bytes] : {std::pair{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}}) {
      for (const Elf64_Rela& relocation : std::span(table<Elf64_Rela>(start), value_of(bytes) / sizeof(Elf64_Rela))) {
        if (ELF64_R_SYM(relocation.r_info) == 0) continue;
        const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
        if (symbol.st_shndx != SHN_UNDEF) continue;
        for (const Redirection& redirection : redirections) {
          if (std::strcmp(names + symbol.st_name, redirection.name) != 0) continue;
          if (!rewrite(base_ + relocation.r_offset, redirection)) return false;
        }
      }
    }
    return true;
  }

 private:
  Range range_of(const Elf64_Phdr& segment) const { return {base_ + segment.p_vaddr, segment.p_memsz}; }

  const Elf64_Phdr* segment_at(std::uintptr_t address, Elf64_Word type) const {
    for (const Elf64_Phdr& segment : segments_) {
      if (segment.p_type == type && contains(range_of(segment), {address, 1})) return &segment;
    }
    return nullptr;
  }

  std::uint64_t value_of(int tag) const {
    const auto dynamic = std::ranges::find(segments_, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
    if (dynamic == segments_.end()) return 0;
    for (const auto* entry = reinterpret_cast<Elf64_Dyn*>(range_of(*dynamic).address); entry->d_tag != DT_NULL;
         ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
  }

  template <class Entry>
  const Entry* table(int tag) const {
    // The loader makes these addresses absolute, but only where it can write to them.
    const std::uintptr_t address = value_of(tag);
    return reinterpret_cast<const Entry*>(segment_at(address, PT_LOAD) != nullptr ? address : base_ + address);
  }

  bool rewrite(std::uintptr_t address, const Redirection& redirection) const {
    const Elf64_Phdr* segment = segment_at(address, PT_LOAD);
    if (segment == nullptr || (segment->p_flags & PF_W) == 0 || address % alignof(void*) != 0) return true;
    const std::atomic_ref slot(*reinterpret_cast<void**>(address));
    // Until its first call, a slot leads into its own object. One that leads elsewhere is not ours to take.
    void* target = slot.load();
    const bool is_ours_to_take = target == redirection.original || segment_at(address_of(target), PT_LOAD) != nullptr;
    if (target == redirection.replacement || !is_ours_to_take) return true;

    // The loader protects this segment's pages, but for a last one that it fills only in part.
    const std::size_t page_size = system::page_size();
    const std::uintptr_t page = address / page_size * page_size;
    const bool is_protected = segment_at(page + page_size - 1, PT_GNU_RELRO) != nullptr;
    if (is_protected && ::mprotect(reinterpret_cast<void*>(page), page_size, PROT_READ | PROT_WRITE) != 0) return false;
    slot.store(redirection.replacement);
    if (is_protected) ::mprotect(reinterpret_cast<void*>(page), page_size, PROT_READ);
    return true;
  }

  std::uintptr_t base_;
  std::span<const Elf64_Phdr> segments_;
};

/// Calls `visit` for each object while it returns true, and returns whether it always did. None comes or goes
/// meanwhile.
template <class Visit>
bool all_objects(Visit visit) {
  const auto call = [](dl_phdr_info* info, std::size_t /*size*/, void* visitor) {
    return (*static_cast<Visit*>(visitor))(*info) ? 0 : 1;
  };
  return ::dl_iterate_phdr(call, &visit) == 0;
}

}  // namespace

void* definition_of(const char* name) {
  void* function = ::dlsym(RTLD_DEFAULT, name);
  Dl_info place{};
  void* symbol = nullptr;
  if (function == nullptr || ::dladdr1(function, &place, &symbol, RTLD_DL_SYMENT) == 0) return function;
  if (symbol == nullptr || static_cast<Elf64_Sym*>(symbol)->st_shndx != SHN_UNDEF) return function;
  // An executable at a fixed address that takes a function's address offers its own stub, which would lead back to us.
  return ::dlsym(::dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), name);
}

std::uint64_t load_count() {
  std::uint64_t count = 0;
  all_objects([&](const dl_phdr_info& info) {
    count = info.dlpi_adds;
    return false;
  });
  return count;
}

bool redirect_imports(std::span<const Redirection> redirections, std::uint64_t loads) {
  Dl_info place{};
  void* self = nullptr;
  if (::dladdr1(reinterpret_cast<void*>(&load_count), &place, &self, RTLD_DL_LINKMAP) == 0) return false;
  // This also waits for any object that another thread is loading, which is listed before it is relocated.
  if (::dlopen(static_cast<link_map*>(self)->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) == nullptr) return false;
  return all_objects(
      [&](const dl_phdr_info& info) { return info.dlpi_adds == loads && LoadedObject(info).redirect(redirections); });
}

}  // namespace verbatim::transport::verbs
