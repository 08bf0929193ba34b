#include "lib/system/pmix_client.hpp"

#include <pmix.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <stdexcept>
#include <thread>

#include "lib/system/errors.hpp"
#include "lib/system/processes.hpp"
#include "lib/system/text.hpp"

namespace verbatim::system {
namespace {

void check(pmix_status_t status, const std::string& what) {
  if (status != PMIX_SUCCESS) throw std::runtime_error(what + ": PMIx says " + PMIx_Error_string(status));
}

pmix_info_t flag(const char* key) {
  const bool yes = true;
  pmix_info_t info{};
  PMIX_INFO_LOAD(&info, key, &yes, PMIX_BOOL);
  return info;
}

struct ReleaseValue {
  void operator()(pmix_value_t* value) const { PMIX_VALUE_RELEASE(value); }
};
using Value = std::unique_ptr<pmix_value_t, ReleaseValue>;
template <class T>
using Allocated = std::unique_ptr<T, void (*)(void*)>;

class PmixClient final : public Launcher {
 public:
  PmixClient() {
    check(PMIx_Init(&self_, nullptr, 0), "cannot greet the launcher");
    size_ = static_cast<int>(get(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE)->data.uint32);
    map_hosts();
  }

  std::string_view name() const override { return "PMIx"; }
  pid_t process() const override { return nearest_ancestor_without("PMIX_NAMESPACE=" + std::string(self_.nspace)); }
  int rank() const override { return static_cast<int>(self_.rank); }
  int size() const override { return size_; }
  std::optional<int> app_number() override {
    pmix_value_t* number = nullptr;
    if (PMIx_Get(&self_, PMIX_APPNUM, nullptr, 0, &number) != PMIX_SUCCESS) return std::nullopt;
    return static_cast<int>(Value(number)->data.uint32);
  }
  int host_of(int rank) const override { return hosts_[rank]; }

  void publish(std::string_view key, std::string_view bytes) override {
    // PMIx drops an empty value, so each ends in a spare byte.
    std::string copy = std::string(bytes) + '.';
    pmix_value_t value{};
    value.type = PMIX_BYTE_OBJECT;
    value.data.bo = {copy.data(), copy.size()};
    check(PMIx_Put(PMIX_GLOBAL, name_of(key).c_str(), &value), "cannot publish " + std::string(key));
  }

  std::string fetch(int rank, std::string_view key) override {
    const Value value = get(rank, name_of(key));
    return {value->data.bo.bytes, value->data.bo.size - 1};
  }

  void barrier(const std::function<bool()>& meanwhile) override {
    if (size_ == 1) return;
    check(PMIx_Commit(), "cannot publish");
    const pmix_info_t collects = flag(PMIX_COLLECT_DATA);
    using Promise = std::promise<pmix_status_t>;
    auto* promise = new Promise;
    std::future<pmix_status_t> outcome = promise->get_future();
    const auto keep = [](pmix_status_t status, void* made) {
      std::unique_ptr<Promise>(static_cast<Promise*>(made))->set_value(status);
    };
    const pmix_status_t started = PMIx_Fence_nb(named_ranks_.data(), named_ranks_.size(), &collects, 1, keep, promise);
    if (started != PMIX_SUCCESS) keep(started == PMIX_OPERATION_SUCCEEDED ? PMIX_SUCCESS : started, promise);
    while (meanwhile && outcome.wait_for(std::chrono::milliseconds(meanwhile() ? 0 : 1)) != std::future_status::ready) {
    }
    check(outcome.get(), "a barrier of the launcher's failed");
  }

  void finalize() override { check(PMIx_Finalize(nullptr, 0), "cannot take leave of the launcher"); }

  bool resume() override {
    ++resumptions_;
    if (PMIx_Init(&self_, nullptr, 0) != PMIX_SUCCESS) return false;
    await_return_of_host();
    // Slurm loses no ranks, and would tell other nodes only the first name.
    if (!std::string_view(self_.nspace).starts_with("slurm.pmix."))
      while (std::ssize(named_ranks_) < size_) named_ranks_.push_back(process_of(named_ranks_.size()));
    return true;
  }

  [[noreturn]] void abort(int exit_status) override {
    deliver_output();
    PMIx_Abort(exit_status, "a rank has ended the job", nullptr, 0);
    ::_exit(exit_status);
  }

 private:
  /// A key can be published only once.
  std::string name_of(std::string_view key) const {
    return "verbatim." + std::to_string(resumptions_) + '.' + std::string(key);
  }

  /// When a rank's old connection closes, the host's server strikes the rank from every fence that has begun, which
  /// then fails or hangs. So none may begin until the host's first rank has seen all the others back.
  void await_return_of_host() {
    const int first = static_cast<int>(std::ranges::find(hosts_, host_of(rank())) - hosts_.begin());
    if (rank() == first)
      for (int peer = first + 1; peer < size_; ++peer)
        if (host_of(peer) == host_of(first)) await_return_of(peer);
    publish("back", "");
    check(PMIx_Commit(), "cannot publish");
    if (rank() != first) await_return_of(first);
  }

  /// Polls, since the server forgets a waiting request when the rank that it names finalizes.
  void await_return_of(int rank) const {
    const pmix_proc_t owner = process_of(rank);
    const pmix_info_t at_once = flag(PMIX_IMMEDIATE);
    pmix_value_t* value = nullptr;
    pmix_status_t status = PMIX_SUCCESS;
    while ((status = PMIx_Get(&owner, name_of("back").c_str(), &at_once, 1, &value)) == PMIX_ERR_NOT_FOUND)
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    check(status, "cannot wait for rank " + std::to_string(rank));
    ReleaseValue()(value);
  }

  /// The lists of hosts and of their ranks come with the job, and cost no message.
  void map_hosts() {
    char* listed = nullptr;
    check(PMIx_Resolve_nodes(self_.nspace, &listed), "cannot list the job's hosts");
    const Allocated<char> names(listed, std::free);
    hosts_.resize(size_);
    int host = 0;
    for (const std::string_view name : split(listed ? listed : "", ',')) {
      pmix_proc_t* found = nullptr;
      std::size_t count = 0;
      check(PMIx_Resolve_peers(std::string(name).c_str(), self_.nspace, &found, &count), "cannot list a host's ranks");
      const Allocated<pmix_proc_t> ranks(found, std::free);
      for (const pmix_proc_t& process : std::span(found, count)) hosts_.at(process.rank) = host;
      ++host;
    }
  }

  pmix_proc_t process_of(pmix_rank_t rank) const {
    pmix_proc_t process = self_;
    process.rank = rank;
    return process;
  }

  Value get(pmix_rank_t rank, const std::string& key) const {
    const pmix_proc_t owner = process_of(rank);
    pmix_value_t* value = nullptr;
    check(PMIx_Get(&owner, key.c_str(), nullptr, 0, &value),
          "cannot fetch " + key + " of rank " + std::to_string(rank));
    return Value(value);
  }

  pmix_proc_t self_{};
  int size_ = 0;
  int resumptions_ = 0;
  std::vector<int> hosts_;
  /// Who takes part in a fence; none means all. A server can take a rank that finalizes quickly for dead, and from
  /// then on it waits for that rank only if it is named.
  std::vector<pmix_proc_t> named_ranks_;
};

}  // namespace

std::unique_ptr<Launcher> connect_pmix() { return std::make_unique<PmixClient>(); }

}  // namespace verbatim::system
