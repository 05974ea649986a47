#pragma once

#include "lowdim/simd.hpp"

namespace lowdim::kernels {

/// A table of function pointers, as compiled for one level. Each file in simd/ defines one.
template <class Table, SimdLevel level>
const Table& compiled();

/// Whether the processor has a dot product of bytes for the vectors of the level in use.
bool has_byte_dots();

/// The table for the level in use.
template <class Table>
const Table& active() {
#ifdef LOWDIM_X86_LEVELS
  if (simd_level() == SimdLevel::avx512) return compiled<Table, SimdLevel::avx512>();
  if (simd_level() == SimdLevel::avx2) return compiled<Table, SimdLevel::avx2>();
#endif
  return compiled<Table, SimdLevel::baseline>();
}

}  // namespace lowdim::kernels
