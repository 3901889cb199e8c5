/* Finds what marks a process's steps: a range, or else a kernel that recurs at a steady pace. */
#pragma once

#include "decode/analysis/replay.h"

struct gt_step_rule {
    /* A range by name, or a kernel by shape; NULL if the process has no steps. */
    const struct gt_trait *marker;
    /* For a kernel: every `stride`th run of it starts a step, of about `kernels` kernels. */
    uint64_t stride, kernels, steps;
};

/* A graph launch is never divided, so a kernel's runs within one count as one. `last_id` starts at
 * 0 and is kept for that kernel. */
static inline bool gt_is_another_run(uint64_t *last_id, const struct gt_event *kernel)
{
    bool same_launch = kernel->id && kernel->id == *last_id;
    *last_id = kernel->id;
    return !same_launch;
}

/* Sets `rules` to a struct gt_step_rule for each process. */
bool gt_find_step_rules(struct gt_job *job, struct gt_bytes *rules);
