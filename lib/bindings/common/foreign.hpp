// What MPICH's ABI and Open MPI's have in common.
#pragma once

#include <cstring>

#include "lib/bindings/common/codec.hpp"
#include "lib/runtime/status.hpp"

/// For an argument that the library may change.
inline bool operator==(const MPI_Status& one, const MPI_Status& other) {
  return std::memcmp(&one, &other, sizeof one) == 0;
}

namespace verbatim::bindings {

#include "values.inc"

inline constexpr bool is_standard_abi = false;

/// The standard ABI's default is 19, which here is a block size like any other.
struct Darg : Coded<Darg, int> {
  static int in(int value) {
    return value == MPI_DISTRIBUTE_DFLT_DARG ? api::literal_default_darg : DefaultDarg::in(value);
  }
  static int out(int value) {
    return value == api::literal_default_darg ? MPI_DISTRIBUTE_DFLT_DARG : DefaultDarg::out(value);
  }
};

/// `Fields` has `source`, `tag` and `error`, and gets and sets the rest.
template <class Fields, class CodeCodec>
struct StatusIn {
  using Outer = Fields;
  using Core = MPI_Status;
  static constexpr bool is_same = false;

  static MPI_Status in(const Fields& fields) {
    MPI_Status status{Rank::in(fields.source), Tag::in(fields.tag), CodeCodec::in(fields.error), {}};
    // A status that the program has not filled must not look like `blank`.
    runtime::set_bytes(status, fields.bytes() & INT64_MAX);
    runtime::set_cancelled(status, fields.is_cancelled());
    return status;
  }

  /// The library writes the error and the other fields apart, and so leaves the mark on one or the other.
  static MPI_Status blank() {
    MPI_Status status{0, 0, INT_MIN, {}};
    runtime::set_bytes(status, SIZE_MAX);
    return status;
  }
  [[gnu::noinline]] static void store(const MPI_Status& status, Fields& fields) {
    if (status.MPI_ERROR != INT_MIN) fields.error = CodeCodec::out(status.MPI_ERROR);
    if (runtime::bytes_in(status) == SIZE_MAX) return;
    fields.source = Rank::out(status.MPI_SOURCE);
    fields.tag = Tag::out(status.MPI_TAG);
    fields.set(runtime::bytes_in(status), runtime::is_cancelled(status));
  }
};

}  // namespace verbatim::bindings
