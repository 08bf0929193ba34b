// Settings, as lines of NAME=value.
#include "lib/system/settings.hpp"

#include <cstdint>
#include <stdexcept>

#include "lib/system/text.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace verbatim::system;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  // The first byte picks a real name for the rest, which the fuzzer would be slow to spell.
  std::vector<std::string_view> entries = split(text, '\n');
  std::string named;
  if (size > 0) {
    named = std::string(setting_declarations()[data[0] % setting_declarations().size()].name) + '=' +
            std::string(text.substr(1));
    entries.emplace_back(named);
  }
  try {
    Settings::from_entries(entries);
  } catch (const std::runtime_error& error) {
    if (std::string_view(error.what()).find("VERBATIM_") == std::string_view::npos) __builtin_trap();
  }
  return 0;
}
