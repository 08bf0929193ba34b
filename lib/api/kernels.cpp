// The handles through which a GPU kernel communicates.
#include <bit>

#include "lib/api/extension.hpp"
#include "lib/api/windows.hpp"
#include "lib/runtime/gpu/kernel_partitions.hpp"
#include "lib/runtime/gpu/kernel_window.hpp"
#include "lib/system/text.hpp"

namespace verbatim::api {
namespace {

using runtime::Proxy;

void create_prequest(MPI_Request request, MPIX_Prequest* prequest) {
  at(prequest, "prequest") = MPIX_PREQUEST_NULL;
  auto& found = lookup<runtime::Request>(request, "request");
  on_behalf_of(found.communicator.get(), [&] {
    auto* partitioned = dynamic_cast<runtime::Partitioned*>(&found);
    if (!partitioned) fail(MPI_ERR_REQUEST, "request did not come from MPI_Psend_init or MPI_Precv_init");
    const auto made = with_device([&] { return std::make_shared<runtime::KernelPartitions>(process(), *partitioned); });
    Proxy::of(process()).add(made->handle(), made);
    *prequest = made->handle();
  });
}

void free_prequest(MPIX_Prequest* prequest) {
  const auto& proxy = process().job->proxy;
  Proxy::Client* client = proxy ? proxy->find(at(prequest, "prequest")) : nullptr;
  if (!dynamic_cast<runtime::KernelPartitions*>(client)) fail(MPI_ERR_REQUEST, "prequest is null, freed or never made");
  // A kernel that has ended may have marked partitions that the proxy has yet to see.
  client->serve();
  proxy->remove(std::exchange(*prequest, MPIX_PREQUEST_NULL));
}

runtime::KernelWindowOptions kernel_window_options(const objects::Hints& hints) {
  runtime::KernelWindowOptions options;
  if (const std::string* text = hints.get("verbatim_queue_depth")) {
    // A request's index has 16 bits.
    constexpr int deepest = 1 << 15;
    const int depth = system::parse_int(system::trim(*text)).value_or(0);
    if (depth < 1 || depth > deepest)
      fail(MPI_ERR_INFO_VALUE, "verbatim_queue_depth is \"", text->c_str(), "\", and must be 1 to ", deepest);
    options.depth = std::bit_ceil(static_cast<unsigned>(depth));
  }
  const std::string* always = hints.get("verbatim_always_queue");
  options.maps_peers = !always || system::lower_case(system::trim(*always)) != "true";
  return options;
}

void create_kernel_window(MPI_Win win, MPI_Info info, MPIX_Kernel_win* handle) {
  on_window(win, [&] {
    at(handle, "kernel_win") = MPIX_KERNEL_WIN_NULL;
    Window& window = window_of(win);
    if (window.flavor() == MPI_WIN_FLAVOR_DYNAMIC)
      fail(MPI_ERR_RMA_FLAVOR, "win is dynamic; kernels need one from MPI_Win_create or MPI_Win_allocate");
    if (window.kernel_window) fail(MPI_ERR_WIN, "win has a handle for kernels already");
    window.kernel_window =
        std::make_shared<runtime::KernelWindow>(process(), window, kernel_window_options(hints_of(info)));
    *handle = window.kernel_window->handle();
    if (*handle) Proxy::of(process()).add(*handle, window.kernel_window);
  });
}

void free_kernel_window(MPI_Win win, MPIX_Kernel_win* handle) {
  on_window(win, [&] {
    Window& window = window_of(win);
    if (!window.kernel_window || window.kernel_window->handle() != at(handle, "kernel_win"))
      fail(MPI_ERR_WIN, "kernel_win is not the handle that MPIX_Kernel_win_create made for win");
    window.kernel_window->close();
    window.kernel_window.reset();
    *handle = MPIX_KERNEL_WIN_NULL;
  });
}

}  // namespace

VERBATIM_DEFINE_EXTENSION(Query_cuda_support, 0) {
  const runtime::Lock::Guard guard(process().lock);
  return cuda::load_driver();
}

VERBATIM_EXPORT_EXTENSION(Prequest_create, 2, create_prequest)
VERBATIM_EXPORT_EXTENSION(Prequest_free, 1, free_prequest)
VERBATIM_EXPORT_EXTENSION(Kernel_win_create, 3, create_kernel_window)
VERBATIM_EXPORT_EXTENSION(Kernel_win_free, 2, free_kernel_window)

}  // namespace verbatim::api
