// The PMI-1 client against launchers whose replies are written out in advance.
#include <sys/socket.h>

#include <array>

#include "lib/system/host_map.hpp"
#include "lib/system/pmi_client.hpp"
#include "lib/system/pmi_wire.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::system {
namespace {

std::vector<int> hosts_of(std::string_view mapping, int ranks) {
  const HostMap map = HostMap::parse(mapping).value();
  std::vector<int> hosts(ranks);
  for (int rank = 0; rank < ranks; ++rank) hosts[rank] = map.host_of(rank);
  return hosts;
}

struct ScriptedLauncher {
  ScriptedLauncher(int size, const std::string& replies) {
    std::array<int, 2> ends{};
    REQUIRE(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
    server.emplace(Descriptor(ends[0]));
    REQUIRE(server->send("cmd=response_to_init rc=0\ncmd=my_kvsname rc=0 kvsname=job\n" + replies));
    client = connect_pmi(pmi_connection_over(Descriptor(ends[1]), 0, size));
  }

  std::optional<PmiChannel> server;
  std::unique_ptr<Launcher> client;
};

std::string found(std::string_view value) { return "cmd=get_result value=" + encode_pmi_value(value) + " rc=0\n"; }
constexpr const char* one_host = "cmd=get_result rc=0 value=(vector,(0,1,1))\n";

TEST_CASE("a process mapping places ranks in blocks, and starts over if it is short") {
  CHECK(hosts_of("(vector,(0,2,2),(2,1,3))", 7) == std::vector{0, 0, 1, 1, 2, 2, 2});
  CHECK(hosts_of("(vector,(0,2,1))", 5) == std::vector{0, 1, 0, 1, 0});
  CHECK(HostMap::parse("(vector,(0,10000,100))")->host_of(999'999) == 9999);
  for (const char* bad : {"", "(vector)", "(vector,(0,1,0))", "(vector,(0,1", "(vector,(0,1,1)", "(vector,(0,1,x))",
                          "(vector,(0,2000000000,2000000000))"}) {
    CAPTURE(bad);
    CHECK(!HostMap::parse(bad));
  }
}

TEST_CASE("a process mapping may be far longer than any other line") {
  std::string mapping = "(vector";
  for (int host = 0; host < 3000; host += 2)
    mapping += ",(" + std::to_string(host) + ",1,1),(" + std::to_string(host + 1) + ",1,2)";
  const ScriptedLauncher launcher(4500, "cmd=get_result rc=0 value=" + mapping + ")");
  CHECK(launcher.client->host_of(4499) == 2999);
}

TEST_CASE("without a mapping, host names say which ranks share a host") {
  const std::string mapping = GENERATE("cmd=get_result rc=-1 msg=not_found\n", "cmd=get_result rc=0 value=\n");
  const ScriptedLauncher launcher(
      3, mapping + "cmd=put_result rc=0\ncmd=barrier_out\n" + found("a") + found("b") + found("a"));
  CHECK(launcher.client->host_of(0) == launcher.client->host_of(2));
  CHECK(launcher.client->host_of(0) != launcher.client->host_of(1));
}

TEST_CASE("a barrier may end while a fetch waits for its reply") {
  const ScriptedLauncher launcher(2, one_host + ("cmd=barrier_out\n" + found("value")));
  std::vector<std::string> fetched;
  launcher.client->barrier([&] {
    fetched.push_back(launcher.client->fetch(1, "key"));
    return false;
  });
  CHECK(fetched == std::vector<std::string>{"value"});
}

TEST_CASE("rubbish from the launcher, or its going, is an error") {
  ScriptedLauncher launcher(2, one_host + std::string("cmd=get_result rc=0 value=x1\nnonsense"));
  CHECK_THROWS(launcher.client->fetch(1, "key"));
  CHECK_THROWS_WITH(launcher.client->finalize(), "the launcher answered \"cmd=finalize\" with \"nonsense\"");
  launcher.server.reset();
  CHECK_THROWS_WITH(launcher.client->barrier({}), "the connection to the launcher was lost");
}

}  // namespace
}  // namespace verbatim::system
