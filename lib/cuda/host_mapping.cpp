#include "lib/cuda/host_mapping.hpp"

#include "lib/cuda/memory.hpp"
#include "lib/system/mapping.hpp"

namespace verbatim::cuda {
namespace {

/// The driver registers a page only once, and windows or an adapter's queues may share pages. Kept in order of address.
struct Registration {
  Range pages;
  std::weak_ptr<const void> owner;
};

std::optional<Address> address_on_device(std::uintptr_t host) {
  Address address = 0;
  if (driver::device_address_of_host.attempt(&address, reinterpret_cast<void*>(host), 0) != success)
    return std::nullopt;
  return address;
}

Owner register_pages(Device& device, Range pages, bool is_io) {
  void* start = reinterpret_cast<void*>(pages.address);
  driver::register_host(start, pages.length, host_portable | host_mapped | (is_io ? host_io_memory : 0));
  // This cannot be put off, since the pages are about to be unmapped or used again.
  return memory().at_last([&device, start] {
    if (driver::push_context.attempt(device.context) != success) return;
    driver::unregister_host.attempt(start);
    Context context = nullptr;
    driver::pop_context.attempt(&context);
  });
}

}  // namespace

Block map_host_memory(Device& device, Range range, bool is_io) {
  if (range.length == 0) return {};
  static auto& registrations = *new std::vector<Registration>;
  std::erase_if(registrations, [](const Registration& known) { return known.owner.expired(); });
  const bool is_pinned_by_program =
      std::ranges::none_of(registrations, [&](const Registration& known) { return overlaps(known.pages, range); }) &&
      address_on_device(range.address) && address_on_device(end_of(range) - 1);
  const auto owners = std::make_shared<std::vector<Owner>>();
  const Range pages = rounded_out(range, system::page_size());
  for (std::uintptr_t at = pages.address; at < end_of(pages) && !is_pinned_by_program;) {
    auto next =
        std::ranges::upper_bound(registrations, at, {}, [](const Registration& known) { return end_of(known.pages); });
    if (next != registrations.end() && next->pages.address <= at) {
      owners->push_back(next->owner.lock());
    } else {
      const std::uintptr_t end =
          std::min(end_of(pages), next == registrations.end() ? UINTPTR_MAX : next->pages.address);
      const Range gap{at, end - at};
      next = registrations.insert(next, {gap, owners->emplace_back(register_pages(device, gap, is_io))});
    }
    at = end_of(next->pages);
  }
  Address address = 0;
  driver::device_address_of_host(&address, reinterpret_cast<void*>(range.address), 0);
  if (address_on_device(end_of(range) - 1) != address + range.length - 1)
    throw datatype::DeviceError(
        "the GPU cannot map it in one piece, as it shares a page with another window; align it to pages");
  return {{address, nullptr, 0, range.length}, owners};
}

}  // namespace verbatim::cuda
