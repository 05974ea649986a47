#pragma once

namespace lowdim {

enum class SimdLevel { baseline, avx2, avx512 };

/// The widest level that both this build and this processor have.
SimdLevel best_simd_level();

/// The level in use: the one that the environment variable LOWDIM_SIMD names, else the best.
/// Throws std::invalid_argument if it names a level that is unknown or that cannot run here.
SimdLevel simd_level();

const char* simd_name(SimdLevel level);

}  // namespace lowdim
