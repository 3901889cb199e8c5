#pragma once

#define GT_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define GT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define GT_MAX(a, b) ((a) > (b) ? (a) : (b))
#define GT_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define GT_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define GT_NOINLINE __attribute__((noinline))
#define GT_EXPORT __attribute__((visibility("default")))

#define GT_KIB(n) ((size_t)(n) << 10)
#define GT_MIB(n) ((size_t)(n) << 20)

/* Multiplying by this spreads a key over the top bits (2^64 over the golden ratio). */
#define GT_HASH_MULTIPLIER 0x9e3779b97f4a7c15u
