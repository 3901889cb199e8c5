/* Fills a new tree with what the job's query selects. False means that memory ran out. */
#pragma once

#include "decode/profile/tree.h"

/* Each kernel, copy and graph becomes a leaf below the stack that launched it, and weighs its
 * duration. The tree stays empty if the job has no launch stacks. */
bool gt_weigh_launches(struct gt_tree *tree);
/* Each CPU sample weighs its period. Of the query, only the window and the ranges apply. */
bool gt_weigh_samples(struct gt_tree *tree);

/* What the periods of the job's samples count. */
struct gt_sample_event {
    const char *name; /* NULL if the processes sampled different events */
    bool is_time;     /* they are nanoseconds */
};

struct gt_sample_event gt_sample_event_of(const struct gt_job *job);

#define GT_NO_LAUNCH_STACKS "no launch stacks; record with --stacks or GTRACE_STACKS=1"
#define GT_NO_CPU_SAMPLES "no CPU samples; record with --cpu-hz 999 or GTRACE_CPU_HZ=999"
#define GT_SHORTENED_STACKS \
    "there are too many distinct stacks, so later ones keep only their leaf and the user's frame"
#define GT_MIXED_EVENTS "the processes sampled different events, which do not add up"
