#include "lib/transport/tcp/interface.hpp"

#include <ifaddrs.h>
#include <net/if.h>
#include <strings.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <tuple>

#include "lib/system/errors.hpp"
#include "lib/system/files.hpp"
#include "lib/system/text.hpp"

namespace verbatim::transport::tcp {
namespace {

bool is_ipv4(const ifaddrs& interface) { return interface.ifa_addr->sa_family == AF_INET; }

bool is_usable(const ifaddrs& interface) {
  return interface.ifa_addr && (interface.ifa_flags & IFF_UP) &&
         (is_ipv4(interface) || interface.ifa_addr->sa_family == AF_INET6);
}

Address address_of(const ifaddrs& interface) {
  Address address{};
  std::memcpy(&address, interface.ifa_addr, is_ipv4(interface) ? sizeof address.v4 : sizeof address.v6);
  // A call to a link-local address must name the interface to leave by.
  if (!is_ipv4(interface)) address.v6.sin6_scope_id = if_nametoindex(interface.ifa_name);
  return address;
}

bool has_default_route(const ifaddrs& interface) {
  const std::string name = interface.ifa_name;
  const std::string routes = system::read_file(is_ipv4(interface) ? "/proc/net/route" : "/proc/net/ipv6_route");
  return std::ranges::any_of(system::split(routes, '\n'), [&](std::string_view line) {
    if (is_ipv4(interface)) return line.starts_with(name + "\t00000000\t");
    return line.starts_with(std::string(32, '0') + " 00 ") && line.ends_with(' ' + name);
  });
}

enum class Reach { link, host, bridge, network };

/// Bridges for containers have the same address on every host, and lead nowhere. Nearly every interface has a
/// link-local address, whether or not it leads anywhere.
std::tuple<Reach, bool, bool> merit_of(const ifaddrs& interface) {
  const Address address = address_of(interface);
  if (!is_ipv4(interface) && IN6_IS_ADDR_LINKLOCAL(&address.v6.sin6_addr)) return {Reach::link, false, false};
  if (interface.ifa_flags & IFF_LOOPBACK) return {Reach::host, is_ipv4(interface), false};
  if (has_default_route(interface)) return {Reach::network, is_ipv4(interface), true};
  std::error_code unknown;
  const bool is_bridge =
      std::filesystem::exists(std::string("/sys/class/net/") + interface.ifa_name + "/bridge", unknown);
  return {is_bridge ? Reach::bridge : Reach::network, is_ipv4(interface), false};
}

}  // namespace

Address choose_address(const std::optional<std::string>& interface_name, bool spans_hosts) {
  if (!interface_name && !spans_hosts) {
    Address loopback{};
    loopback.v4 = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    return loopback;
  }
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) system::throw_errno("cannot list the network interfaces");
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(first, freeifaddrs);

  const ifaddrs* best = nullptr;
  std::string names;
  for (const ifaddrs* interface = first; interface; interface = interface->ifa_next) {
    if (!is_usable(*interface)) continue;
    if (std::ranges::count(system::split(names, ' '), std::string_view(interface->ifa_name)) == 0) {
      names.append(" ").append(interface->ifa_name);
    }
    if (interface_name && strcasecmp(interface_name->c_str(), interface->ifa_name) != 0) continue;
    // IPv4 wins even where IPv6 has the default route.
    if (interface_name && is_ipv4(*interface)) return address_of(*interface);
    if (!best || merit_of(*interface) > merit_of(*best)) best = interface;
  }
  if (best) return address_of(*best);
  throw std::runtime_error("there is no interface " + interface_name.value_or("at all") +
                           " that is up and has an IP address; set VERBATIM_TCP_INTERFACE to one of:" + names);
}

}  // namespace verbatim::transport::tcp
