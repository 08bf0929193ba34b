// How an `MPIX_` entry point is made: as entry.hpp makes those of the standard, under the names of mpix.h.
#pragma once

#include "lib/api/arguments.hpp"

#define VERBATIM_EXTENSION_PARAMETER(name, index) \
  ::verbatim::api::Signature<decltype(::MPIX_##name)>::Parameter<index> a##index

#define VERBATIM_DEFINE_EXTENSION(name, arity)                                                                   \
  extern "C"                                                                                                     \
      [[gnu::weak, gnu::alias("PMPIX_" #name), gnu::visibility("default")]] decltype(::MPIX_##name) MPIX_##name; \
  extern "C" [[gnu::alias("PMPIX_" #name), gnu::visibility("default")]] decltype(::MPIX_##name) verbatim_##name; \
  extern "C" [[gnu::visibility("default")]] int PMPIX_##name(VERBATIM_EACH_##arity(VERBATIM_EXTENSION_PARAMETER, name))

#define VERBATIM_EXPORT_EXTENSION(name, arity, body)                                          \
  VERBATIM_DEFINE_EXTENSION(name, arity) {                                                    \
    return enter<When::running>("MPIX_" #name, first_communicator(VERBATIM_ARGUMENTS(arity)), \
                                [&] { body(VERBATIM_ARGUMENTS(arity)); });                    \
  }

#define VERBATIM_EXPORT_EXTENSION_WITH_C(name, arity, body) \
  VERBATIM_EXPORT_EXTENSION(name, arity, body)              \
  VERBATIM_EXPORT_EXTENSION(name##_c, arity, body)
