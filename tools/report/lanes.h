/* The page's timeline: a bounded number of marks, however long the trace is. When there are too
 * many, neighbours within a `grain` of time merge into one. */
#pragma once

#include "decode/analysis/replay.h"
#include "decode/ranks/align.h"
#include "tools/page/page.h"

/* Fill in the three arrays, which go by process, after gt_lanes_start. */
struct gt_lanes {
    struct gt_observer observer;
    const struct gt_label **process_names;
    const struct gt_clock_fit *fits;
    const bool *shown;

    struct gt_bytes lanes;
    size_t marks;
    uint64_t grain, ranges_left_out;
    /* Per process: */
    struct gt_keyed streams, threads;
    uint32_t stream_count, thread_count, other_streams, other_threads;
};

/* Then replay with its observer. */
void gt_lanes_start(struct gt_lanes *lanes);
/* Adds the timeline and what it leaves out to the page, and frees it. */
void gt_lanes_finish(struct gt_lanes *lanes, struct gt_page *page);

/* The name as the page shows it: compact if it is a kernel's, and cut to about `limit` bytes. It is
 * kept in `text`. */
const char *gt_page_label(struct gt_bytes *text, const struct gt_trait *trait, bool compact,
                          size_t limit);
