#pragma once

#include "datatype/error.hpp"
#include "lib/api/entry.hpp"

namespace verbatim::api {

/// Calls into the datatype engine, which knows no MPI error class, and gives its errors one.
template <class Call>
auto with_error_class(Call call) {
  try {
    return with_memory_for("the datatype", call);
  } catch (const datatype::Error& error) {
    switch (error.cause()) {
      case datatype::Error::Cause::negative_count: fail(MPI_ERR_COUNT, error.what());
      case datatype::Error::Cause::overflow: fail(MPI_ERR_VALUE_TOO_LARGE, error.what());
      case datatype::Error::Cause::too_deep: fail(MPI_ERR_TYPE, error.what());
      case datatype::Error::Cause::bad_argument: break;
    }
    fail(MPI_ERR_ARG, error.what());
  }
}

}  // namespace verbatim::api
