// The launcher's lines, the values in them, and its map of hosts.
#include <cstdint>

#include "lib/system/host_map.hpp"
#include "lib/system/pmi_wire.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace verbatim::system;
  const std::string text(reinterpret_cast<const char*>(data), size);
  if (decode_pmi_value(PmiLine("cmd=get_result value=" + encode_pmi_value(text))["value"]) != text) __builtin_trap();
  decode_pmi_value(PmiLine(text)["value"]);
  for (const std::string& mapping : {text, "(vector," + text + ")"}) {
    const std::optional<HostMap> hosts = HostMap::parse(mapping);
    for (const int rank : {0, 1, 1000, INT32_MAX}) {
      if (hosts && hosts->host_of(rank) < 0) __builtin_trap();
    }
  }
  return 0;
}
