#include "tools/switch/options.hpp"

#include <fcntl.h>
#include <getopt.h>

#include <array>
#include <cstdlib>
#include <stdexcept>

#include "lib/system/errors.hpp"
#include "lib/system/text.hpp"

namespace verbatim::tools {
namespace {

using namespace aggregation;
using system::quoted_text;

constexpr const char* usage = R"(Usage: verbatim-switch --listen ADDRESS:PORT --memory SIZE [FLAG]...
       verbatim-switch status [ADDRESS:PORT] [--json] [--token-file FILE]

Adds up the large Allreduces of jobs that set VERBATIM_AGGREGATOR, and shares its memory among them.
"status" shows each job's share, rate and predicted end.

  --listen ADDRESS:PORT   where to serve, over UDP; port 0 picks a free one
  --memory SIZE           for all jobs' slots, such as 4MiB
  --token-file FILE       the token that jobs must have; needed unless the address is loopback
  --interface NAME        run the data plane in the kernel, as an XDP program on this interface (as root)
  --scheduler NAME        gain (the default), equal or first-come
  --json                  print the status as JSON
  --help, --version
)";

[[noreturn]] void refuse(const std::string& why) { throw std::runtime_error(why); }

system::HostAndPort address_in(std::string_view text) {
  const auto address = system::HostAndPort::parse(text);
  if (!address) refuse(quoted_text(text) + " is not ADDRESS:PORT, such as 127.0.0.1:7400 or [::1]:7400");
  return *address;
}

std::size_t slots_in(std::string_view text) {
  constexpr std::size_t most = std::size_t{1} << 30;
  const std::size_t bytes = system::parse_size(system::trim(text)).value_or(0);
  if (bytes < sizeof(Slot) || bytes > most) refuse("--memory needs a size from 3KiB to 1GiB, not " + quoted_text(text));
  return bytes / sizeof(Slot);
}

Token token_in(std::string_view text, const std::string& origin) {
  // An editor may have added a byte-order mark and a line ending.
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  text = system::trim(text);
  if (text.empty() || text == "none" || text.size() > longest_token ||
      text.find_first_of(std::string_view("\n\0", 2)) != text.npos) {
    refuse(origin + " must hold one line of 1 to 128 bytes, in UTF-8; \"openssl rand -hex 16\" makes a good one");
  }
  return Token(text);
}

Token read_token(const std::string& path) {
  const system::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 4096> text{};
  const ssize_t size = file ? ::read(file.get(), text.data(), text.size()) : -1;
  if (size < 0) system::throw_errno("cannot read the token file " + quoted_text(path));
  return token_in({text.data(), static_cast<std::size_t>(size)}, "the token file " + quoted_text(path));
}

Scheduler scheduler_named(std::string_view text) {
  const std::string name = system::lower_case(system::trim(text));
  if (name == "gain") return share_by_gain;
  if (name == "equal") return share_equally;
  if (name != "first-come") refuse("--scheduler needs gain, equal or first-come, not " + quoted_text(text));
  return share_in_order;
}

}  // namespace

SwitchOptions parse_switch_options(std::span<char*> arguments) {
  constexpr std::array<option, 9> flags{{{"listen", required_argument, nullptr, 'l'},
                                         {"memory", required_argument, nullptr, 'm'},
                                         {"token-file", required_argument, nullptr, 't'},
                                         {"interface", required_argument, nullptr, 'i'},
                                         {"scheduler", required_argument, nullptr, 's'},
                                         {"json", no_argument, nullptr, 'j'},
                                         {"help", no_argument, nullptr, 'h'},
                                         {"version", no_argument, nullptr, 'v'},
                                         {}}};
  SwitchOptions options;
  opterr = 0;
  for (int flag = 0;
       (flag = getopt_long(static_cast<int>(arguments.size()), arguments.data(), "h", flags.data(), nullptr)) != -1;) {
    switch (flag) {
      case 'l': options.address = address_in(optarg); break;
      case 'm': options.slots = slots_in(optarg); break;
      case 't': options.token = read_token(optarg); break;
      case 'i': options.interface = system::trim(optarg); break;
      case 's': options.scheduler = scheduler_named(optarg); break;
      case 'j': options.wants_json = true; break;
      case 'h': options.answer = usage; return options;
      case 'v': options.answer = "verbatim-switch (Verbatim) " VERBATIM_VERSION "\n"; return options;
      default: refuse(quoted_text(arguments[optind - 1]) + " is not a flag, or lacks its value; --help lists them");
    }
  }
  const std::span<char*> words = arguments.subspan(optind);
  options.wants_status = !words.empty() && system::lower_case(words[0]) == "status";
  if (words.size() > (options.wants_status ? 2 : 0))
    refuse(quoted_text(words.back()) + " is not expected here; --help shows the usage");
  if (!options.wants_status) {
    if (options.address.host.empty() || options.slots == 0)
      refuse("give --listen ADDRESS:PORT and --memory SIZE; --help says more");
    return options;
  }

  const char* address = words.size() > 1               ? words[1]
                        : options.address.host.empty() ? std::getenv("VERBATIM_AGGREGATOR")
                                                       : nullptr;
  if (address) options.address = address_in(address);
  if (options.address.host.empty()) refuse("give the aggregator's ADDRESS:PORT, or set VERBATIM_AGGREGATOR");
  const char* token = std::getenv("VERBATIM_AGGREGATOR_TOKEN");
  if (!options.token && token && *token) options.token = token_in(token, "VERBATIM_AGGREGATOR_TOKEN");
  return options;
}

}  // namespace verbatim::tools
