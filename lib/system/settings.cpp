#include "lib/system/settings.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "lib/system/text.hpp"

namespace verbatim::system {
namespace {

// The kinds of value. Each describes itself and parses text into a field.

struct Flag {
  static std::string good_values() { return "0, 1"; }
  static bool parse(std::string_view text, bool& field) {
    const std::string word = lower_case(text);
    field = word == "1" || word == "on" || word == "yes" || word == "true";
    return field || word == "0" || word == "off" || word == "no" || word == "false";
  }
};

struct Size {
  static std::string good_values() { return "a size such as 4096, 64K or 2MiB"; }
  static bool parse(std::string_view text, std::size_t& field) {
    const auto size = parse_size(text);
    field = size.value_or(0);
    return size.has_value();
  }
};

template <int least, int most>
struct Number {
  static std::string good_values() { return std::to_string(least) + " to " + std::to_string(most); }
  static bool parse(std::string_view text, int& field) {
    field = parse_int(lower_case(text)).value_or(least - 1);
    return field >= least && field <= most;
  }
};

struct Name {
  static std::string good_values() { return "a name"; }
  static bool parse(std::string_view text, std::string& field) {
    field = text;
    return true;
  }
};

template <const auto& names>
struct Choice {
  static std::string good_values() {
    std::string list;
    for (const std::string_view name : names) list.append(list.empty() ? "" : ", ").append(name);
    return list;
  }
  template <class Enum>
  static bool parse(std::string_view text, Enum& field) {
    const auto found = std::ranges::find(names, lower_case(text));
    field = static_cast<Enum>(found - names.begin());
    return found != names.end();
  }
};

template <class Kind>
struct AutoOr {
  static std::string good_values() { return "auto, " + Kind::good_values(); }
  template <class Value>
  static bool parse(std::string_view text, std::optional<Value>& field) {
    field.reset();
    return lower_case(text) == "auto" || Kind::parse(text, field.emplace());
  }
};

template <class Value>
Value& field_of(Settings& settings, Value Settings::* member) {
  return settings.*member;
}

template <class Value>
Value& field_of(Settings& settings, Value VerbsSettings::* member) {
  return settings.verbs.*member;
}

template <auto member, class Kind>
constexpr SettingDeclaration declare(std::string_view name, std::string_view default_value, std::string_view help) {
  return {name, default_value, help, Kind::good_values,
          [](Settings& settings, std::string_view text) { return Kind::parse(text, field_of(settings, member)); }};
}

constexpr std::array<std::string_view, 3> transport_names{"shm", "verbs", "tcp"};

constexpr std::array declarations{
    declare<&Settings::transport, AutoOr<Choice<transport_names>>>(
        "VERBATIM_TRANSPORT", "auto",
        "A named transport carries all traffic between ranks, or start-up fails. With auto, ranks on one host use "
        "shared memory."),
    declare<&Settings::protocol, AutoOr<Choice<protocols::protocol_names>>>("VERBATIM_PROTOCOL", "auto",
                                                                            "Use this protocol wherever it is legal."),
    declare<&Settings::scheme, AutoOr<Choice<protocols::scheme_names>>>(
        "VERBATIM_SCHEME", "auto", "Use this scheme for non-contiguous data wherever it is legal."),
    declare<&Settings::stats, Flag>("VERBATIM_STATS", "0",
                                    "At MPI_Finalize, print messages and bytes by transport, protocol and scheme."),
    declare<&Settings::adverts, Flag>("VERBATIM_ADVERTS", "1", "Receivers advert their posted buffers to senders."),
    declare<&Settings::kernel_copy, Flag>("VERBATIM_KERNEL_COPY", "1",
                                          "Shared memory may use process_vm_readv and process_vm_writev."),
    declare<&Settings::eager_limit, AutoOr<Size>>("VERBATIM_EAGER_LIMIT", "auto",
                                                  "The largest message that travels in packets without a handshake."),
    declare<&Settings::hybrid_limit, AutoOr<Size>>(
        "VERBATIM_HYBRID_LIMIT", "auto", "The largest message that is copied so as not to wait for its receiver."),
    declare<&Settings::unexpected_budget, Size>("VERBATIM_UNEXPECTED_BUDGET", "64MiB",
                                                "The most data held for messages that arrive before their receive."),
    declare<&Settings::staging_budget, Size>("VERBATIM_STAGING_BUDGET", "32MiB",
                                             "The most staging memory that a transport holds."),
    declare<&Settings::advert_budget, Size>("VERBATIM_ADVERT_BUDGET", "1GiB", "The most memory that adverts may pin."),
    declare<&Settings::task_farm, Flag>("VERBATIM_TASK_FARM", "0",
                                        "Lets each task of a launch that has no PMI be a job of one rank."),
    declare<&Settings::tcp_interface, AutoOr<Name>>("VERBATIM_TCP_INTERFACE", "auto",
                                                    "The network interface for TCP, such as eth0."),
    declare<&VerbsSettings::device, AutoOr<Name>>("VERBATIM_VERBS_DEVICE", "auto",
                                                  "The adapter to use, as ibv_devices names it."),
    declare<&VerbsSettings::port, AutoOr<Number<1, 255>>>("VERBATIM_VERBS_PORT", "auto", "The adapter's port."),
    declare<&VerbsSettings::gid_index, AutoOr<Number<0, 255>>>("VERBATIM_VERBS_GID_INDEX", "auto",
                                                               "The entry of the port's GID table to send from."),
    declare<&VerbsSettings::partition_key, AutoOr<Number<1, 0xffff>>>(
        "VERBATIM_VERBS_PKEY", "auto", "The partition key, such as 0x8001. With auto, the port's first."),
    declare<&VerbsSettings::service_level, Number<0, 15>>("VERBATIM_VERBS_SERVICE_LEVEL", "0",
                                                          "The service level of all packets."),
    declare<&VerbsSettings::traffic_class, Number<0, 255>>("VERBATIM_VERBS_TRAFFIC_CLASS", "0",
                                                           "The traffic class; on RoCE v2, four times the DSCP."),
    declare<&VerbsSettings::timeout, Number<1, 31>>(
        "VERBATIM_VERBS_TIMEOUT", "18", "The adapter resends after 4.096 microseconds times 2 to this power."),
    declare<&VerbsSettings::retries, Number<0, 7>>("VERBATIM_VERBS_RETRIES", "6",
                                                   "How often it resends before the peer counts as dead."),
    declare<&VerbsSettings::connect_seconds, Number<1, 86400>>("VERBATIM_VERBS_CONNECT_SECONDS", "20",
                                                               "How long a peer may take to answer a first contact."),
    declare<&VerbsSettings::ring_peers, Number<0, 64>>(
        "VERBATIM_VERBS_RING_PEERS", "16", "How many busy peers get a ring that they write small packets into."),
    declare<&VerbsSettings::cache, Flag>("VERBATIM_VERBS_CACHE", "1",
                                         "Keep the program's buffers registered between messages."),
};

constexpr std::array<std::string_view, 2> wrapper_variables{"VERBATIM_CC", "VERBATIM_CXX"};

void assign(Settings& settings, const SettingDeclaration& declaration, std::string_view text) {
  if (declaration.assign(settings, text.empty() ? declaration.default_value : text)) return;
  throw std::runtime_error(std::string(declaration.name) + " is \"" + std::string(text) +
                           "\", but its good values are: " + declaration.good_values());
}

std::string misspelling_warning(std::string_view name) {
  const auto nearest = std::ranges::min_element(declarations, {}, [&](const SettingDeclaration& declaration) {
    return edit_distance(lower_case(name), lower_case(declaration.name));
  });
  return std::string(name) + " is not a setting, and is ignored; did you mean " + std::string(nearest->name) + "?";
}

}  // namespace

std::span<const SettingDeclaration> setting_declarations() { return declarations; }

Settings Settings::from_entries(std::span<const std::string_view> entries) {
  Settings settings;
  for (const SettingDeclaration& declaration : declarations) assign(settings, declaration, {});
  for (const std::string_view entry : entries) {
    const std::size_t equals = entry.find('=');
    if (!entry.starts_with("VERBATIM_") || equals == std::string_view::npos) continue;
    const std::string_view name = entry.substr(0, equals);
    const auto declaration = std::ranges::find(declarations, name, &SettingDeclaration::name);
    if (declaration != declarations.end()) {
      assign(settings, *declaration, trim(entry.substr(equals + 1)));
    } else if (std::ranges::find(wrapper_variables, name) == wrapper_variables.end()) {
      settings.warnings.push_back(misspelling_warning(name));
    }
  }
  return settings;
}

Settings Settings::from_environment() {
  std::vector<std::string_view> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return from_entries(entries);
}

}  // namespace verbatim::system
