/* Exit takes several waits, in two handlers, which share one allowance. Each wait leaves a
 * reserve for those after it. */
#pragma once

#include "writer/base/units.h"

#define GT_EXIT_BUDGET (4500 * GT_MILLISECOND)

enum gt_exit_step {
    GT_EXIT_STEP_WINDOW,
    GT_EXIT_STEP_GPU,
    GT_EXIT_STEP_SAMPLES,
    GT_EXIT_STEP_NVTX,
    GT_EXIT_STEP_STACKS,
    GT_EXIT_STEP_FILE,
};

/* Runs `step`, which waits no later than the deadline, and takes its time from the allowance. */
void gt_exit_step(enum gt_exit_step which, void (*step)(uint64_t deadline));
void gt_exit_budget_after_fork(void);
