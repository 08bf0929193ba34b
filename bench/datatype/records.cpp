// Chosen fields of arrays of structs, and lists of particles and mesh nodes.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <span>
#include <vector>

#include "suite.hpp"

namespace verbatim::bench {
namespace {

struct Field {
  int length;
  MPI_Aint offset;
  MPI_Datatype type;
};

MPI_Datatype fields_of(std::size_t extent, const std::vector<Field>& fields) {
  std::vector<int> lengths;
  std::vector<MPI_Aint> offsets;
  std::vector<MPI_Datatype> types;
  for (const Field& field : fields) {
    lengths.push_back(field.length);
    offsets.push_back(field.offset);
    types.push_back(field.type);
  }
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_struct(static_cast<int>(fields.size()), lengths.data(), offsets.data(), types.data(), &type);
  return resized(type, extent);
}

/// A `T` at any address, as in a packed stream.
template <class T>
struct Bytes {
  std::byte bytes[sizeof(T)];
};

/// Copies the fields to or from consecutive bytes.
template <class Copy, class... Fields>
void stream(Copy copy, std::byte*& packed, Fields&... fields) {
  ((copy(reinterpret_cast<Bytes<Fields>&>(fields), *reinterpret_cast<Bytes<Fields>*>(packed)), packed += sizeof fields),
   ...);
}

struct Particle {
  double position[3];
  double velocity[3];
  double charge;
  double force[3];
  int id;
  int cell;
  char kind;
  float age;
  double energy;
  short flags;
};

MPI_Datatype three_fields() {
  return fields_of(sizeof(Particle), {{3, offsetof(Particle, position), MPI_DOUBLE},
                                      {1, offsetof(Particle, charge), MPI_DOUBLE},
                                      {1, offsetof(Particle, id), MPI_INT}});
}

/// `count` different numbers below `range`.
std::vector<int> choose(int count, int range, bool sorted) {
  std::vector<int> indices(range);
  std::iota(indices.begin(), indices.end(), 0);
  std::shuffle(indices.begin(), indices.end(), std::mt19937(count));
  indices.resize(count);
  if (sorted) std::sort(indices.begin(), indices.end());
  return indices;
}

MPI_Datatype indexed(const std::vector<int>& indices, MPI_Datatype element) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_indexed_block(static_cast<int>(indices.size()), 1, indices.data(), element, &type);
  return type;
}

template <class T, int components, int count, int range, bool sorted>
void add_nodes(const std::string& name, MPI_Datatype component) {
  static const std::vector<int> indices = choose(count, range, sorted);
  MPI_Datatype node = vector(1, components, components, component);
  using Node = std::array<T, components>;
  add<Node>("index/" + name, indexed(indices, node), 1, range, [](Node* memory, Node* packed, auto copy) {
    for (const int index : indices) copy(memory[index], *packed++);
  });
  MPI_Type_free(&node);
}

}  // namespace

void add_structs() {
  for (const int count : {4, 4096, 131072}) {
    add<Particle, std::byte>("struct/3_fields_of_" + std::to_string(count), three_fields(), count, count,
                             [count](Particle* memory, std::byte* packed, auto copy) {
                               for (Particle& p : std::span(memory, count))
                                 stream(copy, packed, p.position, p.charge, p.id);
                             });
  }
  constexpr int count = 4096;
  MPI_Datatype six_fields = fields_of(sizeof(Particle), {{3, offsetof(Particle, position), MPI_DOUBLE},
                                                         {3, offsetof(Particle, force), MPI_DOUBLE},
                                                         {1, offsetof(Particle, cell), MPI_INT},
                                                         {1, offsetof(Particle, kind), MPI_CHAR},
                                                         {1, offsetof(Particle, age), MPI_FLOAT},
                                                         {1, offsetof(Particle, flags), MPI_SHORT}});
  add<Particle, std::byte>("struct/6_fields", six_fields, count, count,
                           [](Particle* memory, std::byte* packed, auto copy) {
                             for (Particle& p : std::span(memory, count))
                               stream(copy, packed, p.position, p.force, p.cell, p.kind, p.age, p.flags);
                           });
  struct Entry {
    int key;
    double value;
  };
  MPI_Datatype entry =
      fields_of(sizeof(Entry), {{1, offsetof(Entry, key), MPI_INT}, {1, offsetof(Entry, value), MPI_DOUBLE}});
  add<Entry, std::byte>("struct/padded_pair", entry, count, count, [](Entry* memory, std::byte* packed, auto copy) {
    for (Entry& e : std::span(memory, count)) stream(copy, packed, e.key, e.value);
  });
}

void add_index_lists() {
  add_nodes<double, 1, 8192, 65536, false>("doubles", MPI_DOUBLE);
  add_nodes<double, 1, 8192, 16384, true>("doubles_dense", MPI_DOUBLE);
  add_nodes<float, 1, 4096, 40000, true>("mesh_floats", MPI_FLOAT);
  add_nodes<float, 3, 4096, 40000, true>("mesh_vectors", MPI_FLOAT);
  add_nodes<double, 3, 4096, 32768, true>("positions", MPI_DOUBLE);

  static const std::vector<int> leaving = choose(2000, 20000, true);
  MPI_Datatype particle = three_fields();
  add<Particle, std::byte>("index/particles", indexed(leaving, particle), 1, 20000,
                           [](Particle* memory, std::byte* packed, auto copy) {
                             for (const int i : leaving)
                               stream(copy, packed, memory[i].position, memory[i].charge, memory[i].id);
                           });
  MPI_Type_free(&particle);
}

void add_commits() {
  const auto commit = [](benchmark::State& state) {
    const auto entries = static_cast<int>(state.range(0));
    const std::vector<int> indices = choose(entries, 4 * entries, true);
    for ([[maybe_unused]] const auto iteration : state) {
      MPI_Datatype type = indexed(indices, MPI_DOUBLE);
      MPI_Type_commit(&type);
      MPI_Type_free(&type);
    }
    state.SetItemsProcessed(state.iterations() * entries);
  };
  benchmark::RegisterBenchmark("commit/index_entries", commit)->Arg(10)->Arg(100000)->Arg(300000)->Arg(1000000);
}

}  // namespace verbatim::bench
