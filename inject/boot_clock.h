/* AMD stamps events with CLOCK_BOOTTIME, and a trace's times are CLOCK_REALTIME. */
#pragma once

#include <stdint.h>

/* What to add to a recent boot time. The two clocks tick together, so every call gives the very
 * same number until the wall clock is set. Thread-safe. */
uint64_t gt_boot_clock_offset(void);

/* A time of 0 means none. */
static inline uint64_t gt_from_boot_time(uint64_t time, uint64_t offset)
{
    return time ? time + offset : 0;
}
