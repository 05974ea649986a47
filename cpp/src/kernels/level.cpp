#include <cstdlib>
#include <string_view>

#include "base/require.hpp"
#include "lowdim/simd.hpp"

namespace lowdim {
namespace {

SimdLevel requested_level() {
  const char* name = std::getenv("LOWDIM_SIMD");
  if (!name || !*name) return best_simd_level();
  for (const SimdLevel level : {SimdLevel::baseline, SimdLevel::avx2, SimdLevel::avx512}) {
    if (std::string_view(name) != simd_name(level)) continue;
    require(level <= best_simd_level(), "LOWDIM_SIMD=", name, " cannot run on this processor, ",
            "whose best level is ", simd_name(best_simd_level()), "; lower or unset it.");
    return level;
  }
  throw std::invalid_argument(
      message("LOWDIM_SIMD=", name, " is not a level; use baseline, avx2 or avx512."));
}

}  // namespace

SimdLevel best_simd_level() {
#ifdef LOWDIM_X86_LEVELS
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    return wide ? SimdLevel::avx512 : SimdLevel::avx2;
  }
#endif
  return SimdLevel::baseline;
}

SimdLevel simd_level() {
  static const SimdLevel level = requested_level();
  return level;
}

const char* simd_name(SimdLevel level) {
  if (level == SimdLevel::avx512) return "avx512";
  return level == SimdLevel::avx2 ? "avx2" : "baseline";
}

}  // namespace lowdim
