// Chooses a fabric, a port and a GID, and works out the path between two ports. None of it touches a device.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "lib/system/settings.hpp"
#include "lib/transport/verbs/ports.hpp"

namespace verbatim::transport::verbs {

/// From the most to the least wanted. Ports can talk only if their addresses are of one kind.
enum class AddressKind : std::uint8_t { infiniband, roce_ipv4, roce_ipv6, roce_link_local, roce_v1 };

/// Stands for no rank or no host.
inline constexpr std::int32_t nobody = -1;

/// Ports that can be expected to reach each other.
struct Fabric {
  /// Separate InfiniBand subnets often keep the default prefix, so the subnet manager's LID helps to tell them apart.
  std::uint64_t subnet_prefix = 0;
  std::uint16_t manager_lid = 0;
  std::uint16_t partition = 0;
  AddressKind kind{};
  /// The partition's latest place in a port's table.
  std::uint8_t partition_index = 0;
  /// The most endpoints that one rank has on it.
  std::uint16_t endpoints = 1;
  std::uint32_t megabits = 0;
  /// The host that is only a limited member of the partition. There cannot be two.
  std::int32_t limited_host = nobody;
};

/// Whether they are one fabric, perhaps as seen by different ranks.
bool is_same(const Fabric& some, const Fabric& other);

/// Fabrics that some ranks have in common, the best first.
struct FabricList {
  std::array<Fabric, 12> fabrics{};
  std::uint64_t count = 0;

  std::span<const Fabric> all() const { return std::span(fabrics).first(count); }
};

/// A port with the GID to send from and the partition to send in.
struct Endpoint {
  Port port;
  ibv_gid_entry gid{};
  Partition partition;
  Fabric fabric;
};

/// Adds the port's endpoints, or says why it has none.
std::string add_endpoints(const Port& port, const system::VerbsSettings& settings, std::vector<Endpoint>& endpoints);
/// Throws `std::runtime_error`, saying what is wrong with each port, if the settings leave none that can serve.
std::vector<Endpoint> usable_endpoints(std::span<const Port> ports, const system::VerbsSettings& settings);
FabricList fabrics_of(std::span<const Endpoint> endpoints, int host);
/// A fabric is as fast as its slowest member.
FabricList common_fabrics(const FabricList& some, const FabricList& others);
/// The fastest endpoint on the fabric, and of those the nearest. There must be one.
const Endpoint& best_endpoint(std::span<const Endpoint> endpoints, const Fabric& fabric);
/// Counts round the endpoints on the fabric, in an order that gives like hosts the same rail. There must be one.
const Endpoint& nth_endpoint(std::span<const Endpoint> endpoints, const Fabric& fabric, std::size_t nth);
std::string describe(const Endpoint& endpoint);

/// What a peer needs to know to connect to a rank.
struct Address {
  ibv_gid gid{};
  /// Random, so that a datagram left over from another job is ignored.
  std::uint64_t secret = 0;
  /// A word that peers read to flush their writes.
  std::uint64_t flush_address = 0;
  std::uint64_t flush_key = 0;
  std::int32_t rank = 0;
  std::uint32_t datagram_queue_pair = 0;
  std::uint16_t lid = 0;
  std::uint8_t port = 0;
  std::uint8_t mtu = 0;
  std::uint8_t is_ethernet = 0;
  std::uint8_t needs_global_route = 0;
  /// How many reads the adapter serves at once on a connection.
  std::uint8_t reads_served = 0;
  /// How many packets a peer may have in this rank's receive queue, until it is told otherwise.
  std::uint8_t credits = 0;
  std::array<char, 64> host{};
  std::array<char, 32> device{};
};

/// Fills in what the endpoint alone decides.
Address address_of(const Endpoint& endpoint, int rank, std::string_view host);
/// Such as "rank 3 (n1, mlx5_0 port 1, LID 7)".
std::string describe(const Address& address);
std::string describe_connection(const Address& from, const Address& to);
ibv_ah_attr path_to(const Address& peer, const Endpoint& from, const system::VerbsSettings& settings);

}  // namespace verbatim::transport::verbs
