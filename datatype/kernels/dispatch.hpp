// Compiles one kernel body for each instruction set, and picks among the results at run time.
#pragma once

#include "datatype/kernels/places.hpp"
#include "datatype/layout.hpp"

#ifdef __x86_64__
#define VERBATIM_AVX2 gnu::target("avx2")
#else
#define VERBATIM_AVX2
#endif

namespace verbatim::datatype {

/// The body is inlined into these functions, and so is compiled with their instructions. It learns the size of a
/// vector register from its first template argument.
template <class Shape, class Body>
struct Variants {
  struct Portable {
    template <Direction direction, class Places>
    static void run(const Shape& shape, const Places& places, Address packed) {
      Body::template run<16, direction>(shape, places, packed);
    }
  };

  struct Avx2 {
    template <Direction direction, class Places>
    [[VERBATIM_AVX2]] static void run(const Shape& shape, const Places& places, Address packed) {
      Body::template run<32, direction>(shape, places, packed);
    }
  };
};

template <class Shape, class Body>
Kernel<Shape> dispatch([[maybe_unused]] InstructionSet instructions) {
#ifdef __x86_64__
  if (instructions >= InstructionSet::avx2) return Kernel<Shape>::template of<typename Variants<Shape, Body>::Avx2>();
#endif
  return Kernel<Shape>::template of<typename Variants<Shape, Body>::Portable>();
}

}  // namespace verbatim::datatype
