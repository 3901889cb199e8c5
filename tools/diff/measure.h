/* Adds up one run. Runs share nothing, so each may be measured on a thread of its own. */
#pragma once

#include "decode/analysis/distribution.h"
#include "decode/analysis/keyed.h"
#include "tools/diff/outline.h"

/* The launches of one kernel in one shape. */
struct gt_launch_sums {
    const struct gt_trait *trait; /* NULL if this place is unused */
    bool communicates;
    uint64_t calls[GT_PARTS], time[GT_PARTS];
    const struct gt_trait *range; /* the one with most of its time, if any has most */
    int64_t range_lead;
    struct gt_distribution durations; /* rounded to about 1%; of many calls, a sample */
};

struct gt_source_sums {
    enum gt_metric metric;
    const struct gt_trait *subject, *range;
    uint64_t amounts[GT_PARTS];
};

struct gt_measures {
    uint64_t amounts[GT_METRIC_COUNT][GT_PARTS], typical[GT_METRIC_COUNT];
    uint64_t steps, ranks, first_step_time;
    struct gt_bytes launches; /* struct gt_launch_sums, by the id of a trait's `by_shape` */
    struct gt_keyed sources;  /* struct gt_source_sums */
    struct gt_bytes gpus;     /* a label, or NULL, for each GPU of each process that had work */
    bool has_steps, has_warm_up_range;
    bool lacks_whole_steps; /* in an unfinished process */
};

/* `measures` is zeroed. */
void gt_measure(struct gt_job *job, const struct gt_warm_up *warm_up, struct gt_measures *measures);
void gt_measures_free(struct gt_measures *measures);
