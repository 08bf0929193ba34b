// Chooses a fabric, a port and a GID, and works out the path between two ports. None of it touches a device.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "lib/system/settings.hpp"
#include "lib/transport/verbs/ports.hpp"

namespace verbatim::transport::verbs {

/// From the most to the least wanted. Ports can talk only if their addresses are of one kind.
enum class AddressKind : std::uint16_t { infiniband, roce_ipv4, roce_ipv6, roce_link_local, roce_v1 };

/// Ports that can be expected to reach each other.
struct Fabric {
  /// Separate InfiniBand subnets often keep the default prefix, so the subnet manager's LID helps to tell them apart.
  std::uint64_t subnet_prefix = 0;
  std::uint16_t manager_lid = 0;
  AddressKind kind{};
  std::uint32_t megabits = 0;
};

/// Fabrics that some ranks have in common, the best first.
struct FabricList {
  std::array<Fabric, 16> fabrics{};
  std::uint64_t count = 0;
};

/// A port with the GID to send from.
struct Endpoint {
  Port port;
  ibv_gid_entry gid{};
  Fabric fabric;
};

/// Adds the port's endpoints, or says why it has none.
std::string add_endpoints(const Port& port, const system::VerbsSettings& settings, std::vector<Endpoint>& endpoints);
/// Throws `std::runtime_error`, saying what is wrong with each port, if the settings leave none that can serve.
std::vector<Endpoint> usable_endpoints(std::span<const Port> ports, const system::VerbsSettings& settings);
FabricList fabrics_of(std::span<const Endpoint> endpoints);
/// A fabric is as fast as its slowest member.
FabricList common_fabrics(const FabricList& some, const FabricList& others);
/// The fastest endpoint on the fabric, and of those the nearest. There must be one.
const Endpoint& best_endpoint(std::span<const Endpoint> endpoints, const Fabric& fabric);
std::string describe(const Endpoint& endpoint);

/// What a peer needs to know to connect to a rank.
struct Address {
  ibv_gid gid{};
  /// Random, so that a datagram left over from another job is ignored.
  std::uint64_t secret = 0;
  std::int32_t rank = 0;
  std::uint32_t datagram_queue_pair = 0;
  std::uint16_t lid = 0;
  std::uint8_t port = 0;
  std::uint8_t mtu = 0;
  std::uint8_t is_ethernet = 0;
  std::uint8_t needs_global_route = 0;
  /// How many reads the adapter serves at once on a connection.
  std::uint8_t reads_served = 0;
  /// How many packets a peer may have in this rank's receive queue.
  std::uint8_t window = 0;
  std::array<char, 64> host{};
  std::array<char, 32> device{};
};

/// Fills in what the endpoint alone decides.
Address address_of(const Endpoint& endpoint, int rank, std::string_view host);
/// Such as "rank 3 (n1, mlx5_0 port 1, LID 7)".
std::string describe(const Address& address);
ibv_ah_attr path_to(const Address& peer, const Endpoint& from, const system::VerbsSettings& settings);

}  // namespace verbatim::transport::verbs
