/* Statistics of a stream of durations, with an exact median in bounded memory.
 *
 * Each distinct value is counted. When that would pass the budget, values are counted in coarser
 * buckets instead, and a further pass over the same values looks only inside the middle ones. */
#pragma once

#include "writer/base/bytes.h"

struct gt_bucket {
    uint64_t value, count;
};

/* Zero is the empty state. */
struct gt_distribution {
    struct gt_bucket *buckets; /* a hash table */
    uint32_t capacity, used;
    uint8_t shift; /* a bucket spans 2^shift values */
    bool narrowed; /* this is a further pass */
    bool settled;  /* `median` is known */
    uint64_t count, total, max;
    uint64_t inverted_min;
    unsigned __int128 squares; /* exact, so that the order of the values cannot show */
    uint64_t low, high, below; /* a further pass's bounds, and how many values lie under them */
    double median;
};

/* `budget` is the bytes that tables may still take; a small table grows regardless. */
bool gt_distribution_count(struct gt_distribution *distribution, uint64_t value, uint64_t count,
                           int64_t *budget);

/* Where the search for a bucket starts. The top bits spread evenly spaced values best. */
static inline size_t gt_distribution_home(const struct gt_distribution *distribution,
                                          uint64_t value)
{
    return (value * GT_HASH_MULTIPLIER >> 32) * distribution->capacity >> 32;
}

static inline struct gt_bucket *gt_distribution_probe(const struct gt_distribution *distribution,
                                                      uint64_t value)
{
    for (size_t at = gt_distribution_home(distribution, value);; at++) {
        struct gt_bucket *bucket = &distribution->buckets[at & (distribution->capacity - 1)];
        if (bucket->value == value || !bucket->count)
            return bucket;
    }
}

/* Fetches what adding `value` will touch. GCC drops the call unless it is inlined early. */
[[gnu::always_inline]] static inline void
gt_distribution_expect(const struct gt_distribution *distribution, uint64_t value)
{
    if (distribution->buckets)
        __builtin_prefetch(
            &distribution
                 ->buckets[gt_distribution_home(distribution, value >> distribution->shift)]);
}

/* False when memory runs out. */
static inline bool gt_distribution_add(struct gt_distribution *distribution, uint64_t value,
                                       int64_t *budget)
{
    if (GT_UNLIKELY(distribution->narrowed))
        return distribution->settled || value < distribution->low || value > distribution->high ||
               gt_distribution_count(distribution, value, 1, budget);
    distribution->count++;
    distribution->squares += (unsigned __int128)value * value;
    distribution->total += value;
    distribution->max = GT_MAX(distribution->max, value);
    distribution->inverted_min = GT_MAX(distribution->inverted_min, ~value);
    if (distribution->capacity) {
        struct gt_bucket *bucket =
            gt_distribution_probe(distribution, value >> distribution->shift);
        if (bucket->count)
            return bucket->count++;
    }
    return gt_distribution_count(distribution, value, 1, budget);
}

/* Adds what another thread saw in the same pass. */
bool gt_distribution_merge(struct gt_distribution *into, const struct gt_distribution *from,
                           int64_t *budget);
/* Ends a pass and frees the table. Unless `settled` is then set, add the same values again. */
void gt_distribution_end_pass(struct gt_distribution *distribution);
void gt_distribution_free(struct gt_distribution *distribution);

static inline uint64_t gt_distribution_min(const struct gt_distribution *distribution)
{
    return distribution->count ? ~distribution->inverted_min : 0;
}

double gt_distribution_mean(const struct gt_distribution *distribution);
/* Divides by n - 1; 0 for one value. */
double gt_distribution_deviation(const struct gt_distribution *distribution);
