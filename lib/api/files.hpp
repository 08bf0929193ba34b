// How the entry points that take a file are made. Their errors go to the file's handler.
#pragma once

#include "lib/api/arguments.hpp"
#include "lib/io/file.hpp"

namespace verbatim::api {

using io::File;

File& file_of(MPI_File fh);
/// The file, or `MPI_FILE_NULL` if the handle names none.
io::ErrorTarget& error_target_of(MPI_File fh);

/// Throws unless the file's mode allows that.
void require_access(const File& file, io::Direction direction);
void require_random_access(const File& file);

/// Makes a representation known. A binding wraps its own callbacks.
void register_datarep(const char* datarep, io::Representation representation);

template <class Body>
void on_file(MPI_File fh, Body body) {
  on_behalf_of(error_target_of(fh), body);
}

}  // namespace verbatim::api

/// The body takes the file in place of its handle, which is the first argument.
#define VERBATIM_EXPORT_ON_FILE(name, arity, ...)                                                                 \
  VERBATIM_DEFINE(int, name)(VERBATIM_PARAMETERS(name, arity)) {                                                  \
    const auto body = [](MPI_File fh, auto... rest) { on_file(fh, [&] { __VA_ARGS__(file_of(fh), rest...); }); }; \
    VERBATIM_ENTER(running, name, arity, body(VERBATIM_ARGUMENTS(arity)));                                        \
  }
