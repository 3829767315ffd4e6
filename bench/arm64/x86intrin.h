/* XenonRecomp's output is written in x86's intrinsics. On ARM64 they come from SIMDe, but for the
 * control register, which SIMDe would reach through the C library. */
#pragma once
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx.h>

#undef _mm_getcsr
#undef _mm_setcsr
#undef _MM_FLUSH_ZERO_MASK
#undef _MM_DENORMALS_ZERO_MASK
#define _mm_getcsr() ((uint32_t)__builtin_arm_rsr64("fpcr"))
#define _mm_setcsr(word) __builtin_arm_wsr64("fpcr", word)
#define _MM_FLUSH_ZERO_MASK (1U << 24)
#define _MM_DENORMALS_ZERO_MASK 0
/* No workload changes the rounding. */
#define _MM_ROUND_MASK 0
enum { _MM_ROUND_NEAREST, _MM_ROUND_TOWARD_ZERO, _MM_ROUND_UP, _MM_ROUND_DOWN };
#define __rdtsc() __builtin_arm_rsr64("cntvct_el0")
