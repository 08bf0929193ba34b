#include "lib/cuda/driver.hpp"

#include <dlfcn.h>

#include <string>

#include "datatype/device_memory.hpp"

namespace verbatim::cuda {

void* find_in_driver(const char* name) {
  // It is never closed, so the driver stays for as long as its functions may be called.
  void* library = dlopen(driver_name, RTLD_LAZY | RTLD_NOLOAD);
  return library ? dlsym(library, name) : nullptr;
}

void fail_call(const char* name, Result result) {
  if (!find_in_driver(name))
    throw datatype::DeviceError(std::string(name) +
                                " is missing from the CUDA driver, which must be of release 12 or later");
  const char* text = nullptr;
  driver::error_name.attempt(result, &text);
  throw datatype::DeviceError(std::string(name) + " failed with " + (text ? text : "error " + std::to_string(result)));
}

}  // namespace verbatim::cuda
