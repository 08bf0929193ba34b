// What a rank keeps for its requests besides their handles.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <vector>

#include "lib/collectives/schedule.hpp"
#include "lib/runtime/request.hpp"
#include "lib/runtime/send_buffer.hpp"

namespace verbatim::runtime {

class SendRequest;
class ReceiveRequest;

/// Requests that the program has freed while they were active.
class Orphans {
 public:
  /// Disposes of it once it is idle.
  void adopt(Process& process, Request& request);
  void dispose_of_idle(Process& process);
  /// These count only the ones that still use the program's memory.
  bool has_any_on(const objects::Communicator& communicator) const;
  bool has_any_in(const objects::Session& session) const;

 private:
  std::vector<Request*> requests_;
  std::size_t size_at_next_sweep_ = 0;
};

struct Requests {
  std::vector<SendRequest*> spare_sends;
  std::vector<ReceiveRequest*> spare_receives;
  std::vector<std::unique_ptr<collectives::Schedule>> spare_schedules;
  /// Stands for every send that was over by the time that it had started.
  MPI_Request finished_send = MPI_REQUEST_NULL;
  Orphans orphans;
  /// The attached buffers, by communicator or session. The process's own is under null.
  std::map<const objects::Object*, std::shared_ptr<SendBuffer>> send_buffers;
  int next_partition_tag = 0;
};

}  // namespace verbatim::runtime
