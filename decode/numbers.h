/* Comparing times and other unsigned numbers. */
#pragma once

#include "writer/base/bytes.h"

/* How much later `time` is than `since`; 0 if it is not. */
static inline uint64_t gt_after(uint64_t time, uint64_t since)
{
    return time > since ? time - since : 0;
}

/* For comparison functions: negative if `a` is smaller. */
static inline int gt_order(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static inline uint64_t gt_distance(uint64_t a, uint64_t b)
{
    return GT_MAX(a, b) - GT_MIN(a, b);
}

/* Whether a list of uint64_t has this one. */
static inline bool gt_is_listed(const struct gt_bytes *list, uint64_t number)
{
    for (size_t i = 0; i < GT_ITEM_COUNT(list, uint64_t); i++)
        if (GT_ITEMS(list, uint64_t)[i] == number)
            return true;
    return false;
}
