#include "lib/io/agreement.hpp"

#include "lib/collectives/algorithms.hpp"
#include "lib/runtime/teams.hpp"

namespace verbatim::io {

Steps agree_on_failure(Activity& activity, objects::Communicator& communicator, std::array<int, 2> tags) {
  runtime::Process& process = activity.process;
  const collectives::Team team = runtime::team_without_board(process, communicator);
  if (team.size() == 1) co_return;
  runtime::BorrowedSchedule schedule(process);
  int first_to_fail = activity.failure ? team.rank : team.size();
  activity.prepare(schedule, tags[0]);
  schedule->set_reduction(
      {*process.handles.find<objects::Op>(MPI_MIN), *process.handles.find<objects::Datatype>(MPI_INT)});
  collectives::allreduce(*schedule, team, &first_to_fail, &first_to_fail, 1);
  co_await activity.until_done(schedule);
  if (first_to_fail == team.size()) co_return;

  struct {
    int code;
    char text[MPI_MAX_ERROR_STRING];
  } report{};
  if (activity.failure) {
    report.code = activity.failure->code();
    std::string_view(activity.failure->what()).copy(report.text, sizeof report.text - 1);
  }
  activity.prepare(schedule, tags[1]);
  collectives::broadcast(*schedule, team, {&report, sizeof report}, first_to_fail);
  co_await activity.until_done(schedule);
  if (!activity.failure)
    activity.failure.emplace(report.code, objects::text_of("on rank ", first_to_fail, ", ", report.text));
}

}  // namespace verbatim::io
