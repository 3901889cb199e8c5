/* The analyses whose result is a table of totals. Each takes empty totals, which the caller frees,
 * and adds up all of the job's processes. */
#pragma once

#include "decode/analysis/replay.h"
#include "decode/analysis/totals.h"

/* Kernels, copies, calls or ranges by name. The classes in `by_shape` are also split by launch
 * shape and kinds of memory. */
bool gt_sum_events(struct gt_job *job, unsigned classes, unsigned by_shape,
                   struct gt_totals *totals);
enum {
    GT_SUM_AMOUNT /* bytes, or a counter's value */
};

/* The same, in the pass that replays the job for at most GT_MAX_COMPANIONS other observers. */
bool gt_sum_events_beside(struct gt_job *job, unsigned classes, unsigned by_shape,
                          struct gt_totals *totals, struct gt_observer *const *observers,
                          size_t count);
enum {
    GT_MAX_COMPANIONS = 7
};

/* Unified-memory counters by kind; also with GT_SUM_AMOUNT. */
bool gt_sum_unified_memory(struct gt_job *job, struct gt_totals *totals);

/* By range: from the first start to the last end of the GPU work launched inside it. */
bool gt_sum_projections(struct gt_job *job, struct gt_totals *totals);
enum {
    GT_SUM_RANGE_TIME,
    GT_SUM_RANGE_OPERATIONS,
    GT_SUM_RANGE_LEVELS,
    GT_SUM_RANGE_CHILDREN
};

/* Kernels by name and by each range around their launch; `key.range` is NULL outside any. */
bool gt_sum_range_kernels(struct gt_job *job, struct gt_totals *totals);
enum {
    GT_SUM_INNERMOST_TIME /* over all rows, this counts each kernel once */
};

/* Run time by name, of GPU work whose launch is in the trace. */
bool gt_sum_launches(struct gt_job *job, struct gt_totals *totals);
enum {
    GT_SUM_CALL_TIME,
    GT_SUM_QUEUE_TIME,
    GT_SUM_QUEUED /* how many started after their call had returned */
};

/* GPU time per graph launch. `key.tag` holds the graph's id in its top half. Where the source has
 * no ids, the bottom half tells graphs apart by their number of operations. */
bool gt_sum_graphs(struct gt_job *job, struct gt_totals *totals);
enum {
    GT_SUM_GRAPH_CALL_TIME,
    GT_SUM_GRAPH_OPERATIONS
};

/* For analyses of this sort: an observer that adds to `totals`. If it gives its `size`, each copy
 * gets totals of its own. */
struct gt_summing {
    struct gt_observer observer;
    struct gt_totals *totals;
};

/* Replays until the medians are exact: once, unless there are millions of distinct durations. */
bool gt_sum_by_replay(struct gt_job *job, struct gt_summing *summing);
