#include <cstdlib>
#include <string_view>

#include "base/require.hpp"
#include "kernels/dispatch.hpp"

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace lowdim {
namespace {

#ifdef LOWDIM_X86_LEVELS

// __builtin_cpu_supports would need a run-time library that clang-cl does not link.
struct Registers {
  unsigned a, b, c, d;
};

Registers cpuid(unsigned leaf, unsigned part = 0) {
  Registers out{};
  __asm__("cpuid" : "=a"(out.a), "=b"(out.b), "=c"(out.c), "=d"(out.d) : "a"(leaf), "c"(part));
  return out;
}

/// A bit for each kind of register that the system keeps when it switches threads.
unsigned saved_registers() {
  Registers out{};
  __asm__ volatile("xgetbv" : "=a"(out.a), "=d"(out.d) : "c"(0));
  return out.a;
}

SimdLevel processor_level() {
  constexpr unsigned fma_osxsave_avx = 1u << 12 | 1u << 27 | 1u << 28;
  constexpr unsigned avx2 = 1u << 5;
  constexpr unsigned avx512_f_dq_bw_vl = 1u << 16 | 1u << 17 | 1u << 30 | 1u << 31;
  constexpr unsigned ymm_state = 0x06;
  constexpr unsigned zmm_state = 0xe6;
  const auto has = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };
  if (cpuid(0).a < 7 || !has(cpuid(1).c, fma_osxsave_avx)) return SimdLevel::baseline;
  const unsigned features = cpuid(7).b;
  const unsigned saved = saved_registers();
  if (!has(features, avx2) || !has(saved, ymm_state)) return SimdLevel::baseline;
  const bool is_wide = has(features, avx512_f_dq_bw_vl) && has(saved, zmm_state);
  return is_wide ? SimdLevel::avx512 : SimdLevel::avx2;
}

#endif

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
  static const SimdLevel level = processor_level();
  return level;
#else
  return SimdLevel::baseline;
#endif
}

SimdLevel simd_level() {
  static const SimdLevel level = requested_level();
  return level;
}

bool kernels::has_byte_dots() {
#if defined(LOWDIM_X86_LEVELS)
  // AVX512-VNNI and AVX-VNNI.
  static const bool has =
      simd_level() == SimdLevel::avx512
          ? (cpuid(7).c >> 11 & 1) != 0
          : simd_level() == SimdLevel::avx2 && cpuid(7).a > 0 && (cpuid(7, 1).a >> 4 & 1) != 0;
  return has;
#elif defined(__ARM_FEATURE_DOTPROD)
  return true;
#elif defined(__aarch64__) && defined(__linux__)
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#else
  return false;
#endif
}

const char* simd_name(SimdLevel level) {
  if (level == SimdLevel::avx512) return "avx512";
  return level == SimdLevel::avx2 ? "avx2" : "baseline";
}

}  // namespace lowdim
