/* What the CPU ran while a GPU was idle: the user's function with the most samples in some gaps. */
#pragma once

#include "decode/analysis/idle.h"
#include "decode/profile/stack_index.h"

/* It must not move once started. Gaps are added up under numbers that the caller chooses. */
struct gt_gap_samples {
    struct gt_tree tree;
    struct gt_stack_index index;
    struct gt_keyed groups, functions;
    bool counts_time;
};

struct gt_gap_activity {
    const struct gt_label *function; /* NULL if no sample tells */
    uint64_t samples, all_samples;
    bool on_other_thread; /* than the one that ended the gap with its launch */
};

/* False when memory runs out. Afterwards that shows in `tree.failed`, and whether the job has
 * samples in `tree.has_stacks`. */
bool gt_gap_samples_start(struct gt_gap_samples *samples, struct gt_job *job,
                          const struct gt_filter *skipped);
void gt_gap_samples_add(struct gt_gap_samples *samples, uint64_t group, size_t process,
                        const struct gt_gap *gap);
struct gt_gap_activity gt_gap_activity(struct gt_gap_samples *samples, uint64_t group);
/* Empties all groups. */
void gt_gap_samples_clear(struct gt_gap_samples *samples);
void gt_gap_samples_free(struct gt_gap_samples *samples);
