#include "lib/io/disk_thread.hpp"

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <utility>
#include <vector>

#include "lib/system/service_thread.hpp"

namespace verbatim::io {
namespace {

class DiskThread final : protocols::Work {
 public:
  explicit DiskThread(runtime::Process& process) : process_(process) {
    system::run_detached([this] { serve(); });
  }

  void submit(const std::function<void()>& work, protocols::Completion& completion, bool may_block) {
    if (may_block) {
      system::run_detached([this, work, &completion] {
        work();
        const std::scoped_lock guard(mutex_);
        finish(completion);
      });
    } else {
      const std::scoped_lock guard(mutex_);
      waiting_.emplace_back(work, &completion);
    }
    has_work_.notify_one();
    ++unfinished_;
    process_.job->worker.schedule(*this);
    process_.progress.set_helper(alert_.descriptor());
  }

 private:
  /// Under the mutex.
  void finish(protocols::Completion& completion) {
    finished_.push_back(&completion);
    if (!has_finished_.exchange(true)) alert_.raise();
  }

  [[noreturn]] void serve() {
    pthread_setname_np(pthread_self(), "verbatim-disk");
    for (std::unique_lock guard(mutex_);;) {
      has_work_.wait(guard, [&] { return !waiting_.empty(); });
      const auto [work, completion] = std::move(waiting_.front());
      waiting_.pop_front();
      guard.unlock();
      work();
      guard.lock();
      finish(*completion);
    }
  }

  void advance() override {
    protocols::Worker& worker = process_.job->worker;
    if (has_finished_) {
      const std::scoped_lock guard(mutex_);
      has_finished_ = false;
      alert_.clear();
      for (protocols::Completion* completion : finished_) completion->complete();
      unfinished_ -= finished_.size();
      finished_.clear();
      worker.note_progress();
    }
    unfinished_ > 0 ? worker.schedule(*this) : process_.progress.set_helper(-1);
  }
  protocols::Sleep prepare_for_sleep() override { return protocols::Sleep::until_woken; }

  runtime::Process& process_;
  std::size_t unfinished_ = 0;  ///< Under the rank's lock.
  system::Alert alert_;
  std::atomic<bool> has_finished_ = false;

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::deque<std::pair<std::function<void()>, protocols::Completion*>> waiting_;
  std::vector<protocols::Completion*> finished_;
};

}  // namespace

void run_on_disk_thread(runtime::Process& process, const std::function<void()>& work, protocols::Completion& completion,
                        bool may_block) {
  // Never destroyed, since a program may use files in its exit handlers.
  static DiskThread* thread = nullptr;
  completion.done = false;
  try {
    if (!thread) thread = new DiskThread(process);
    thread->submit(work, completion, may_block);
  } catch (const std::system_error&) {
    // The rank has no thread or descriptor to spare, which must not lose the data.
    work();
    completion.complete();
  }
}

}  // namespace verbatim::io
