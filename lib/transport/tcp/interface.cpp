#include "lib/transport/tcp/interface.hpp"

#include <ifaddrs.h>
#include <net/if.h>
#include <strings.h>

#include <filesystem>
#include <fstream>
#include <memory>
#include <stdexcept>

#include "lib/system/errors.hpp"

namespace verbatim::transport::tcp {
namespace {

bool has_default_route(const std::string& name) {
  std::ifstream routes("/proc/net/route");
  for (std::string line; std::getline(routes, line);) {
    if (line.starts_with(name + "\t00000000\t")) return true;
  }
  return false;
}

/// Bridges for containers have the same address on every host, and lead nowhere.
int merit_of(const ifaddrs& interface) {
  if (interface.ifa_flags & IFF_LOOPBACK) return 0;
  if (has_default_route(interface.ifa_name)) return 3;
  std::error_code unknown;
  return std::filesystem::exists(std::string("/sys/class/net/") + interface.ifa_name + "/bridge", unknown) ? 1 : 2;
}

}  // namespace

in_addr choose_address(const std::optional<std::string>& interface_name, bool spans_hosts) {
  if (!interface_name && !spans_hosts) return {htonl(INADDR_LOOPBACK)};
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) system::throw_errno("cannot list the network interfaces");
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(first, freeifaddrs);

  const ifaddrs* best = nullptr;
  std::string names;
  for (const ifaddrs* interface = first; interface; interface = interface->ifa_next) {
    if (!interface->ifa_addr || interface->ifa_addr->sa_family != AF_INET || !(interface->ifa_flags & IFF_UP)) continue;
    names += std::string(" ") + interface->ifa_name;
    const bool is_better = interface_name ? !best && strcasecmp(interface_name->c_str(), interface->ifa_name) == 0
                                          : !best || merit_of(*interface) > merit_of(*best);
    if (is_better) best = interface;
  }
  if (best) return reinterpret_cast<const sockaddr_in*>(best->ifa_addr)->sin_addr;
  throw std::runtime_error("there is no interface " + interface_name.value_or("at all") +
                           " that is up and has an IPv4 address; set VERBATIM_TCP_INTERFACE to one of:" + names);
}

}  // namespace verbatim::transport::tcp
