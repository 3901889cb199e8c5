/* Durations, grouped: the result of most analyses. */
#pragma once

#include "decode/analysis/catalog.h"
#include "decode/analysis/distribution.h"

struct gt_total_key {
    const struct gt_trait *subject, *range; /* either may be NULL */
    uint64_t tag;
};

enum {
    GT_EXTRA_SUMS = 4,
    GT_RECENT_BITS = 11,
    GT_QUEUED_SAMPLES = 32,
};

struct gt_total {
    struct gt_distribution time;
    uint64_t sums[GT_EXTRA_SUMS]; /* each analysis says what these hold */
    struct gt_total_key key;
};

/* Zero is the empty state. */
struct gt_totals {
    struct gt_bytes rows; /* struct gt_total; once settled, the largest total first */
    struct gt_string_set keys;
    struct gt_bytes by_subject;           /* uint32_t row + 1, for keys that have only a subject */
    uint32_t recent[1 << GT_RECENT_BITS]; /* by a quick hash of the key: the row last found */
    struct gt_sample {
        size_t row;
        uint64_t duration;
    } queue[GT_QUEUED_SAMPLES];
    size_t queued;
    int64_t budget;
    bool failed;
};

static inline size_t gt_totals_count(const struct gt_totals *totals)
{
    return GT_ITEM_COUNT(&totals->rows, struct gt_total);
}

static inline struct gt_total *gt_totals_at(const struct gt_totals *totals, size_t index)
{
    return &GT_ITEMS(&totals->rows, struct gt_total)[index];
}

/* Finds or makes a row, valid until the next call. NULL, and `failed`, when memory runs out. */
struct gt_total *gt_totals_find(struct gt_totals *totals, struct gt_total_key key);

/* The subject's row + 1, or 0. */
static inline uint32_t gt_totals_known(const struct gt_totals *totals,
                                       const struct gt_trait *subject)
{
    return subject->id < GT_ITEM_COUNT(&totals->by_subject, uint32_t)
               ? GT_ITEMS(&totals->by_subject, uint32_t)[subject->id]
               : 0;
}

static inline struct gt_total *gt_totals_of(struct gt_totals *totals,
                                            const struct gt_trait *subject)
{
    uint32_t row = gt_totals_known(totals, subject);
    return row ? gt_totals_at(totals, row - 1)
               : gt_totals_find(totals, (struct gt_total_key){subject});
}

/* `row` may be NULL. `sums` has `sum_count` values. */
static inline void gt_totals_add(struct gt_totals *totals, struct gt_total *row, uint64_t duration,
                                 const uint64_t *sums, size_t sum_count)
{
    if (GT_UNLIKELY(!row || !gt_distribution_add(&row->time, duration, &totals->budget)))
        totals->failed = true;
    for (size_t i = 0; row && !row->time.narrowed && i < sum_count; i++)
        row->sums[i] += sums[i];
}

/* Like gt_totals_add without sums, but faster: the duration joins `row->time` only by the pass's
 * end, once its bucket is in the cache. */
void gt_totals_queue(struct gt_totals *totals, struct gt_total *row, uint64_t duration);

/* Call before each pass. `sharers` is how many threads fill totals of their own. */
void gt_totals_begin_pass(struct gt_totals *totals, unsigned sharers);
/* Makes `part`, which is empty, ready for another thread's share of the pass. */
void gt_totals_fork(const struct gt_totals *totals, struct gt_totals *part);
/* Adds that share, and frees `part`. */
void gt_totals_join(struct gt_totals *totals, struct gt_totals *part);
/* True if some median needs another pass over the same events. Otherwise sorts the rows. */
bool gt_totals_end_pass(struct gt_totals *totals);
/* The sum of the durations of the rows whose subject is of these classes, or absent. */
uint64_t gt_totals_time(const struct gt_totals *totals, unsigned classes);
void gt_totals_free(struct gt_totals *totals);
