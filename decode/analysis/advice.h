/* Common ways to lose GPU time, each with its cost. */
#pragma once

#include "decode/analysis/replay.h"

enum gt_problem {
    GT_PAGEABLE_COPIES,
    GT_BLOCKING_COPIES,
    GT_REDUNDANT_SYNCS,
    GT_DRAINING_SYNCS,
    GT_LOOP_ALLOCATION,
    GT_LAUNCH_BOUND,
    GT_SMALL_GRIDS,
    GT_LONG_GAPS,
    GT_PROBLEM_COUNT,
};

struct gt_finding {
    enum gt_problem problem;
    uint64_t cost, count;
    /* Of the costliest case: its kernel, call or range, which may be NULL. */
    const struct gt_trait *worst;
    uint64_t worst_cost;
};

struct gt_advice {
    struct gt_observer observer;
    struct gt_finding findings[GT_PROBLEM_COUNT];
    uint64_t gpu_span; /* from first start to last end, summed over devices */

    struct gt_advice_process {
        struct gt_keyed devices;
        struct gt_bytes kernels; /* by trait */
        bool device_is_drained, launched_since_cycle, freed;
        uint64_t cycles;
        struct gt_finding churn, churn_since_cycle;
    } process;
};

/* Then replay with its observer. It holds no memory afterwards. */
void gt_advice_start(struct gt_advice *advice);
/* Moves the findings that matter to the front, costliest first, and returns their number. */
size_t gt_advice_rank(struct gt_advice *advice);

struct gt_problem_text {
    const char *key, *what, *remedy;
};

extern const struct gt_problem_text gt_problem_texts[GT_PROBLEM_COUNT];
