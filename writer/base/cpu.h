/* Hot loops are compiled twice: for any x86-64, and for those made since about 2013, whose shifts
 * and bit scans are several times faster. */
#pragma once

#ifdef __x86_64__
/* Marks a wrapper that has everything it calls compiled into it, with the newer instructions. */
#define GT_FOR_MODERN_CPU __attribute__((target("avx2,bmi,bmi2,lzcnt"), flatten))
static inline bool gt_cpu_is_modern(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}
#else
#define GT_FOR_MODERN_CPU
static inline bool gt_cpu_is_modern(void)
{
    return false;
}
#endif
