#include "tools/switch/xdp.hpp"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/if_link.h>
#include <net/if.h>

#include <stdexcept>

#include "lib/system/descriptor.hpp"
#include "lib/system/errors.hpp"
#include "lib/system/text.hpp"
#include "tools/switch/xdp_maps.h"

// The compiled program is a part of this one.
asm(".pushsection .rodata\n.balign 8\nxdp_program: .incbin \"" XDP_PROGRAM "\"\nxdp_program_end:\n.popsection");
extern "C" [[gnu::visibility("hidden")]] const char xdp_program[], xdp_program_end[];

namespace verbatim::tools {
namespace {

using namespace aggregation;

/// libbpf sets `errno` too.
void check_bpf(bool has_worked, const std::string& what) {
  if (!has_worked)
    system::throw_errno("cannot " + what +
                        " (--interface needs root, Linux 5.15, and a driver with native XDP that has no program yet)");
}

class KernelPlane final : public DataPlane {
 public:
  KernelPlane(int interface, const sockaddr_in& address, std::size_t slots)
      : object_(bpf_object__open_mem(xdp_program, xdp_program_end - xdp_program, nullptr), bpf_object__close) {
    check_bpf(object_ != nullptr, "read the XDP program");
    check_bpf(bpf_map__set_max_entries(map("slots"), slots) == 0 && bpf_object__load(object_.get()) == 0,
              "load the XDP program");
    store("listener", 0, Listener{address.sin_addr.s_addr, address.sin_port, 0});
    for (std::uint32_t width = 2; width <= most_workers; width *= 2) {
      for (std::uint32_t worker = 0; worker < width; ++worker) {
        bpf_devmap_val port{static_cast<std::uint32_t>(interface), {bpf_program__fd(program("address_copy"))}};
        store("ports_" + std::to_string(width), worker, port);
      }
    }
    // In the kernel's generic mode, the copies of a result would share their bytes, addresses included.
    bpf_link_create_opts native{};
    native.sz = sizeof native;
    native.flags = XDP_FLAGS_DRV_MODE;
    link_ = system::Descriptor(bpf_link_create(bpf_program__fd(program("aggregate")), interface, BPF_XDP, &native));
    check_bpf(static_cast<bool>(link_), "attach the XDP program");
  }

  void install(std::uint32_t job, const Allocation& allocation) override { store("allocations", job, allocation); }

 private:
  bpf_map* map(const std::string& name) const { return bpf_object__find_map_by_name(object_.get(), name.c_str()); }
  bpf_program* program(const std::string& name) const {
    return bpf_object__find_program_by_name(object_.get(), name.c_str());
  }
  void store(const std::string& name, std::uint32_t key, const auto& value) const {
    check_bpf(bpf_map__update_elem(map(name), &key, sizeof key, &value, sizeof value, BPF_ANY) == 0,
              "write the map " + name);
  }

  std::unique_ptr<bpf_object, decltype(&bpf_object__close)> object_;
  system::Descriptor link_;
};

}  // namespace

std::unique_ptr<DataPlane> attach_xdp(const std::string& interface, const sockaddr_in& address, std::size_t slots) {
  const unsigned index = if_nametoindex(interface.c_str());
  if (index == 0)
    throw std::runtime_error("there is no interface " + system::quoted_text(interface) + "; \"ip link\" lists them");
  return std::make_unique<KernelPlane>(static_cast<int>(index), address, slots);
}

}  // namespace verbatim::tools
