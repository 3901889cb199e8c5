/* A first look at a run: where each process's warm-up ends, and where its steps lie. Only steps
 * that a range marks count. Inferred ones can differ between two runs of one program. */
#pragma once

#include "decode/analysis/job.h"
#include "tools/diff/side.h"

/* The choices, parsed. */
struct gt_warm_up {
    struct gt_filter range;
    uint64_t steps, launches, time;
    bool names_steps; /* with --step */
};

enum {
    GT_STEP_COUNTS = GT_ALLOCATION_COUNT - GT_LAUNCH_COUNT + 1
};

struct gt_marked_step {
    struct gt_time_range time;
    uint32_t counts[GT_STEP_COUNTS]; /* from GT_LAUNCH_COUNT; filled in by measuring */
    uint64_t copied_bytes;
};

struct gt_outline {
    uint64_t begin;        /* what was called or launched before this is warm-up */
    struct gt_bytes steps; /* struct gt_marked_step, in order and apart */
    bool has_ranges, has_steps, has_warm_up_range;
};

/* Fills a zeroed outline for each process. */
void gt_outline_job(struct gt_job *job, const struct gt_warm_up *warm_up,
                    struct gt_outline *outlines);
