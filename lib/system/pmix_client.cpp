#include "lib/system/pmix_client.hpp"

#include <pmix.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <future>
#include <stdexcept>

#include "lib/system/host_map.hpp"

namespace verbatim::system {
namespace {

void check(pmix_status_t status, const std::string& what) {
  if (status != PMIX_SUCCESS) throw std::runtime_error(what + ": PMIx says " + PMIx_Error_string(status));
}

struct ReleaseValue {
  void operator()(pmix_value_t* value) const { PMIX_VALUE_RELEASE(value); }
};
using Value = std::unique_ptr<pmix_value_t, ReleaseValue>;

std::string name_of(std::string_view key) { return "verbatim." + std::string(key); }

class PmixClient final : public Launcher {
 public:
  PmixClient() {
    check(PMIx_Init(&self_, nullptr, 0), "cannot greet the launcher");
    size_ = static_cast<int>(get(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE)->data.uint32);
    // These come with the job, and cost no message.
    for (int rank = 0; rank < size_; ++rank) hosts_.append(static_cast<int>(get(rank, PMIX_NODEID)->data.uint32));
  }

  std::string_view name() const override { return "PMIx"; }
  int rank() const override { return static_cast<int>(self_.rank); }
  int size() const override { return size_; }
  int app_number() override { return static_cast<int>(get(self_.rank, PMIX_APPNUM)->data.uint32); }
  int host_of(int rank) const override { return hosts_.host_of(rank); }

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
    check(PMIx_Commit(), "cannot publish");
    const bool yes = true;
    pmix_info_t collects{};
    PMIX_INFO_LOAD(&collects, PMIX_COLLECT_DATA, &yes, PMIX_BOOL);
    using Promise = std::promise<pmix_status_t>;
    auto* promise = new Promise;
    std::future<pmix_status_t> outcome = promise->get_future();
    const auto keep = [](pmix_status_t status, void* made) {
      std::unique_ptr<Promise>(static_cast<Promise*>(made))->set_value(status);
    };
    const pmix_status_t started = PMIx_Fence_nb(nullptr, 0, &collects, 1, keep, promise);
    if (started != PMIX_SUCCESS) keep(started == PMIX_OPERATION_SUCCEEDED ? PMIX_SUCCESS : started, promise);
    while (meanwhile && outcome.wait_for(std::chrono::milliseconds(meanwhile() ? 0 : 1)) != std::future_status::ready) {
    }
    check(outcome.get(), "a barrier of the launcher's failed");
  }

  void finalize() override { check(PMIx_Finalize(nullptr, 0), "cannot take leave of the launcher"); }

  [[noreturn]] void abort(int exit_status) override {
    std::fflush(nullptr);
    PMIx_Abort(exit_status, "a rank has ended the job", nullptr, 0);
    ::_exit(exit_status);
  }

 private:
  Value get(pmix_rank_t rank, const std::string& key) const {
    pmix_proc_t owner = self_;
    owner.rank = rank;
    pmix_value_t* value = nullptr;
    check(PMIx_Get(&owner, key.c_str(), nullptr, 0, &value),
          "cannot fetch " + key + " of rank " + std::to_string(rank));
    return Value(value);
  }

  pmix_proc_t self_{};
  int size_ = 0;
  HostMap hosts_;
};

}  // namespace

std::unique_ptr<Launcher> connect_pmix() { return std::make_unique<PmixClient>(); }

}  // namespace verbatim::system
