/* The gaps in each device's work, and their causes. */
#pragma once

#include "decode/analysis/sums.h"

enum gt_gap_cause {
    GT_GAP_LATE_HOST,      /* the next launch had not been made */
    GT_GAP_LAUNCH_LATENCY, /* it was on its way */
    GT_GAP_WAIT,           /* it was queued, and waited for something else */
    GT_GAP_UNKNOWN,        /* it is not in the trace */
};

struct gt_gap {
    uint64_t start, length;
    enum gt_gap_cause cause;
    const struct gt_trait *range; /* where the host was, or NULL */
    uint64_t thread;              /* that launched the work after it, or 0 */
};

/* Moves a device's `busy_until`, which starts at 0, past `work`. True if a gap came before it. */
bool gt_find_gap(uint64_t *busy_until, const struct gt_event *work, const struct gt_launch *launch,
                 struct gt_gap *gap);

typedef void gt_gap_sink(void *context, size_t process, const struct gt_gap *gap,
                         const struct gt_event *next);
/* Each gap, by process and then in time order. */
bool gt_list_gaps(struct gt_job *job, gt_gap_sink *sink, void *context);
/* Gaps by range, with the cause in `key.tag`. `sink`, if given, also gets each gap once. */
bool gt_sum_gaps(struct gt_job *job, struct gt_totals *totals, gt_gap_sink *sink, void *context);
