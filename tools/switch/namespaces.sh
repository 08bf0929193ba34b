# shellcheck shell=bash
# Builds 8 hosts and a switch from network namespaces, for the tests and benchmarks of aggregation. It needs root. The
# script that sources it starts again in namespaces of its own, so everything here ends when that does.
#
#   h1 ... h8  --  a bridge  --  the aggregator's host, whose link is never limited
if [[ -z ${IN_OWN_NETWORK:-} ]]; then
  IN_OWN_NETWORK=1 exec unshare --net --mount --pid --fork --kill-child --mount-proc "$0" "$@"
fi
hosts=(1 2 3 4 5 6 7 8)
export VERBATIM_AGGREGATOR=10.80.0.100:7400 VERBATIM_AGGREGATOR_TOKEN=namespaces VERBATIM_TRANSPORT=tcp
export VERBATIM_TCP_INTERFACE=eth0

build_network() {
  local number
  mount -t tmpfs none /run
  ip link set lo up
  ip link add fabric type bridge
  ip address add 10.80.0.200/24 dev fabric
  ip link set fabric up
  for number in "${hosts[@]}" 100; do
    ip netns add "h$number"
    ip link add "port$number" type veth peer name eth0 netns "h$number"
    ip link set "port$number" master fabric up
    ip -n "h$number" address add "10.80.0.$number/24" dev eth0
    ip -n "h$number" link set eth0 up
    ip -n "h$number" link set lo up
  done
  # A veth takes what XDP sends only if it polls, which this turns on.
  ethtool -K port100 gro on >/dev/null
  echo "$VERBATIM_AGGREGATOR_TOKEN" >/run/token
}

# limit_links RATE: both directions of each host's link, with packets of at most 1,500 bytes as on a wire.
limit_links() {
  local number limit=(root tbf rate "$1" burst 16k latency 400ms)
  for number in "${hosts[@]}"; do
    ip link set "port$number" gso_max_segs 1
    ip -n "h$number" link set eth0 gso_max_segs 1
    tc qdisc replace dev "port$number" "${limit[@]}"
    tc -n "h$number" qdisc replace dev eth0 "${limit[@]}"
  done
}

# lose_packets PERCENT: of the UDP packets that leave each host, and of those that reach it.
lose_packets() {
  local number
  for number in "${hosts[@]}"; do
    ip netns exec "h$number" nft -f - <<END
table ip loss {
  chain in { type filter hook input priority 0; ip protocol udp numgen random mod 100 < $1 counter drop; }
  chain out { type filter hook output priority 0; ip protocol udp numgen random mod 100 < $1 counter drop; }
}
END
  done
}

# The bytes that the busiest link has carried in one direction.
busiest_link() {
  ip -s -j link show master fabric | jq '[.[] | select(.ifname != "port100").stats64 | .rx.bytes, .tx.bytes] | max'
}

# shellcheck disable=SC2034,SC2016
{
  aggregator=(ip netns exec h100 verbatim-switch --listen "$VERBATIM_AGGREGATOR" --token-file /run/token)
  # Put this between mpiexec's flags and the program, to give each rank a host.
  on_own_host=(sh -c 'exec nsenter --net="/run/netns/h$((PMI_RANK + 1))" "$@"' sh)
}
