#pragma once

#include "tests/transport/job.hpp"

namespace verbatim::tests {

/// A job of one rank on verbs, with more settings as "NAME=value".
struct LoneJob {
  explicit LoneJob(std::vector<std::string_view> entries = {})
      : settings(with_verbs(std::move(entries))),
        launcher(system::Launcher::connect(settings)),
        job(settings, *launcher) {}

  static system::Settings with_verbs(std::vector<std::string_view> entries) {
    entries.emplace_back("VERBATIM_TRANSPORT=verbs");
    return system::Settings::from_entries(entries);
  }

  system::Settings settings;
  std::unique_ptr<system::Launcher> launcher;
  Job job;
};

}  // namespace verbatim::tests
