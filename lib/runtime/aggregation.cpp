#include "lib/runtime/aggregation.hpp"

#include "lib/objects/error.hpp"
#include "lib/system/clock.hpp"
#include "lib/system/text.hpp"

namespace verbatim::runtime {

using collectives::aggregated::Aggregator;

namespace {

constexpr std::string_view deadline_hint = "verbatim_deadline", work_hint = "verbatim_work",
                           scaling_hint = "verbatim_block_scaled";

}  // namespace

std::shared_ptr<Aggregator> find_aggregator(const system::Settings& settings, protocols::Worker& worker,
                                            const objects::Handles& handles) {
  if (!settings.aggregator.address) return nullptr;
  const objects::Reduction max_of_shorts(*handles.find<objects::Op>(MPI_MAX),
                                         *handles.find<objects::Datatype>(MPI_INT16_T));
  return std::make_shared<Aggregator>(Aggregator{settings.aggregator, worker, max_of_shorts,
                                                 settings.transport.has_value(),
                                                 static_cast<double>(system::now_nanoseconds()) * 1e-9});
}

bool check_aggregation_hint(std::string_view key, std::string_view value) {
  const auto check = [&](bool is_good, const char* good_values) {
    if (!is_good)
      objects::fail(MPI_ERR_INFO_VALUE, "the hint ", key, " is ", system::quoted_text(value), ", but must be ",
                    good_values);
    return true;
  };
  if (key == deadline_hint) return check(system::parse_time(value).has_value(), "a time such as 90s or 2h");
  if (key == work_hint) return check(system::parse_size(value).has_value(), "a size such as 500MiB or 2T");
  return key == scaling_hint && check(value == "true" || value == "false", "true or false");
}

collectives::aggregated::Wishes wishes_of(const Aggregator& aggregator, const objects::Hints& hints) {
  const std::string *deadline = hints.get(deadline_hint), *work = hints.get(work_hint),
                    *scaling = hints.get(scaling_hint);
  collectives::aggregated::Wishes wishes{
      {}, work ? system::parse_size(*work) : aggregator.settings.work, scaling && *scaling == "true"};
  if (const auto time = deadline ? system::parse_time(*deadline) : aggregator.settings.deadline) {
    wishes.ends_by = aggregator.started_at + std::chrono::duration<double>(*time).count();
  }
  return wishes;
}

}  // namespace verbatim::runtime
