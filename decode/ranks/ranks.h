/* What comparing a job's processes needs of each, from one pass over their kernels. */
#pragma once

#include "decode/analysis/job.h"
#include "decode/clocks.h"

/* One run of a communication kernel. */
struct gt_collective {
    uint64_t start, end;
};

/* A process's runs of one communication kernel, on the first device that it ran on. */
struct gt_series {
    const struct gt_trait *kernel; /* by name */
    uint32_t device;
    struct gt_bytes runs; /* struct gt_collective, by their ends */
};

struct gt_kernel_sum {
    const struct gt_trait *kernel; /* by name */
    uint64_t count, total;
};

struct gt_rank {
    /* The query's filters apply only to `kernels`, so that they cannot move a clock. */
    struct gt_bytes series;  /* struct gt_series, the longest first */
    struct gt_bytes kernels; /* struct gt_kernel_sum, of those that do not communicate */
    struct gt_clock_steps clock;
};

struct gt_ranks {
    const struct gt_job *job;
    struct gt_rank *each; /* by process */
};

struct gt_clock_fit;

/* With `fits`, by process, the query's window is on the job's clock. False when memory runs out.
 * Free them either way. */
bool gt_ranks_load(struct gt_ranks *ranks, struct gt_job *job, const struct gt_clock_fit *fits);
void gt_ranks_free(struct gt_ranks *ranks);

static inline size_t gt_series_size(const struct gt_series *series)
{
    return GT_ITEM_COUNT(&series->runs, struct gt_collective);
}

static inline const struct gt_collective *gt_series_runs(const struct gt_series *series)
{
    return GT_ITEMS(&series->runs, struct gt_collective);
}

size_t gt_rank_collectives(const struct gt_rank *rank);
/* NULL if it never ran that kernel. */
const struct gt_series *gt_rank_series(const struct gt_rank *rank, const struct gt_trait *kernel);
/* The index of the run that ends nearest to `time`. */
size_t gt_series_nearest(const struct gt_series *series, uint64_t time);
