/* Durations, sizes and counts as people type and read them. Nothing here uses the locale. */
#pragma once

#include <stdint.h>

#define GT_MICROSECOND ((uint64_t)1000)
#define GT_MILLISECOND (1000 * GT_MICROSECOND)
#define GT_SECOND (1000 * GT_MILLISECOND)

/* "250ms", "1.5 s", "2m", "1h": ns, us, ms, s, m, h or d. Only zero may lack a unit. */
bool gt_parse_duration(const char *text, uint64_t *nanoseconds);
/* "4096", "256K", "1.5MiB", "2GB": every multiple is a power of 1024. */
bool gt_parse_size(const char *text, uint64_t *bytes);
/* Decimal digits only. */
bool gt_parse_count(const char *text, uint64_t *count);

/* Returned by value, so that `gt_show_size(n).text` can be an argument to printf. */
struct gt_shown {
    char text[32];
};

struct gt_shown gt_show_duration(uint64_t nanoseconds); /* "1.45 ms" */
struct gt_shown gt_show_size(uint64_t bytes);           /* "12.3 KiB" */
struct gt_shown gt_show_count(uint64_t count);          /* "36,642" */

/* AMD counts a grid in threads, and its last block may be partial. */
static inline uint32_t gt_blocks_in(uint32_t threads, uint32_t block)
{
    return block ? threads / block + (threads % block != 0) : threads;
}
