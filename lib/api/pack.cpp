// Packing and unpacking. The native packed form is the bytes of a message, with no header.
#include <string_view>

#include "datatype/external32.hpp"
#include "lib/api/arguments.hpp"
#include "lib/objects/host_twin.hpp"

namespace verbatim::api {
namespace {

using datatype::Buffer;
using objects::HostTwin;

/// Takes the next `bytes` bytes of a packed buffer, and moves `position` past them.
template <class Byte, class Count>
Buffer advance(Byte* buffer, Count capacity, Count* position, std::size_t bytes, const char* name) {
  const Count start = at(position, "position");
  if (start < 0 || start > capacity) [[unlikely]]
    fail(MPI_ERR_ARG, "position is ", start, ", but the size of ", name, " is ", capacity);
  if (bytes > static_cast<std::size_t>(capacity - start)) [[unlikely]] {
    fail(MPI_ERR_TRUNCATE, "the data take ", bytes, " bytes, but ", name, " has ", capacity - start, " left");
  }
  if (bytes == 0) return {};
  const Buffer taken = bytes_at(&at(buffer, name) + start, bytes);
  *position += static_cast<Count>(bytes);
  return taken;
}

template <class Count>
void pack(const void* inbuf, Count incount, MPI_Datatype datatype, void* outbuf, Count outsize, Count* position,
          MPI_Comm comm) {
  communicator_of(comm);
  const datatype::Buffer data = buffer_of(inbuf, incount, committed_type(datatype), "incount");
  const Buffer packed = advance(static_cast<std::byte*>(outbuf), outsize, position, data.size(), "outbuf");
  with_device(
      [&] { packed.is_on_device() ? datatype::copy(data, packed) : data.pack(0, {packed.data(), packed.size()}); });
}

template <class Count>
void unpack(const void* inbuf, Count insize, Count* position, void* outbuf, Count outcount, MPI_Datatype datatype,
            MPI_Comm comm) {
  communicator_of(comm);
  const datatype::Buffer data = buffer_of(outbuf, outcount, committed_type(datatype), "outcount");
  const Buffer packed = advance(static_cast<const std::byte*>(inbuf), insize, position, data.size(), "inbuf");
  with_device(
      [&] { packed.is_on_device() ? datatype::copy(packed, data) : data.unpack(0, {packed.data(), packed.size()}); });
}

void pack_size(MPI_Count incount, MPI_Datatype datatype, MPI_Comm comm, auto* size) {
  communicator_of(comm);
  const auto& type = lookup<Datatype>(datatype, "datatype");
  store_count(size, static_cast<MPI_Count>(checked_count(incount, type, "incount") * type.size), "size");
}

// external32

/// No type is larger in external32 than in memory, so the check of the count covers this size too.
std::size_t external_size(const char* datarep, MPI_Count count, const Datatype& type, const char* count_name) {
  if (std::string_view(&at(datarep, "datarep")) != "external32") {
    fail(MPI_ERR_UNSUPPORTED_DATAREP, "datarep is \"", datarep, "\", but only \"external32\" can be packed");
  }
  return checked_count(count, type, count_name) * type.tree->external_size();
}

void pack_external(const char* datarep, const void* inbuf, MPI_Count incount, MPI_Datatype datatype, void* outbuf,
                   MPI_Count outsize, MPI_Count* position) {
  const Datatype& type = committed_type(datatype);
  const HostTwin data(buffer_of(inbuf, incount, type, "incount"));
  const std::size_t bytes = external_size(datarep, incount, type, "incount");
  const HostTwin packed(advance(static_cast<std::byte*>(outbuf), outsize, position, bytes, "outbuf"));
  data.fetch();
  datatype::pack_external(*type.tree, data.address_for(inbuf), incount, packed.data());
  packed.store();
}

void unpack_external(const char* datarep, const void* inbuf, MPI_Count insize, MPI_Count* position, void* outbuf,
                     MPI_Count outcount, MPI_Datatype datatype) {
  const Datatype& type = committed_type(datatype);
  const HostTwin data(buffer_of(outbuf, outcount, type, "outcount"));
  const std::size_t bytes = external_size(datarep, outcount, type, "outcount");
  const HostTwin packed(advance(static_cast<const std::byte*>(inbuf), insize, position, bytes, "inbuf"));
  packed.fetch();
  datatype::unpack_external(*type.tree, data.address_for(outbuf), outcount, packed.data());
  data.store();
}

void pack_external_size(const char* datarep, MPI_Count incount, MPI_Datatype datatype, MPI_Count* size) {
  at(size, "size") =
      static_cast<MPI_Count>(external_size(datarep, incount, lookup<Datatype>(datatype, "datatype"), "incount"));
}

}  // namespace

VERBATIM_EXPORT_WITH_C(Pack, 7, pack)
VERBATIM_EXPORT_WITH_C(Unpack, 7, unpack)
VERBATIM_EXPORT_WITH_C(Pack_size, 4, pack_size)
VERBATIM_EXPORT_WITH_C(Pack_external, 7, pack_external)
VERBATIM_EXPORT_WITH_C(Unpack_external, 7, unpack_external)
VERBATIM_EXPORT_WITH_C(Pack_external_size, 4, pack_external_size)

}  // namespace verbatim::api
