/* Finds what marks a process's steps: a range, or else a kernel that recurs at a steady pace. */
#pragma once

#include "decode/analysis/replay.h"

struct gt_step_rule {
    /* A range by name, or a kernel by shape; NULL if the process has no steps. */
    const struct gt_trait *marker;
    /* For a kernel: every `stride`th run of it starts a step, of about `kernels` kernels. */
    uint64_t stride, kernels, steps;
};

/* Sets `rules` to a struct gt_step_rule for each process. */
bool gt_find_step_rules(struct gt_job *job, struct gt_bytes *rules);
