/* Two sides, lined up and judged. docs/ci.md gives the method. */
#pragma once

#include "tools/diff/budget.h"
#include "tools/diff/statistics.h"

enum gt_which {
    GT_BASE,
    GT_HEAD,
    GT_SIDES
};

/* From least to most worth a reader's attention. */
enum gt_status {
    GT_IGNORED,
    GT_UNCHANGED,
    GT_BETTER,
    GT_WENT,
    GT_CAME,
    GT_WORSE,     /* but it does not gate */
    GT_UNDECIDED, /* much worse, and too noisy to be sure */
    GT_REGRESSED,
};

enum gt_cause {
    GT_NO_CAUSE,
    GT_SLOWER_CALLS,
    GT_MORE_CALLS,
    GT_NEW_KERNEL,
    GT_OVER_LIMIT,
    GT_RISE, /* of a metric */
};

/* A number per run, the base's first, and each side's mean. */
struct gt_sample {
    double *values;
    double means[GT_SIDES];
};

/* A metric or a kernel. Amounts are per step or per run, as the comparison is. */
struct gt_item {
    enum gt_metric metric;                     /* GT_METRIC_COUNT for a kernel */
    const struct gt_kernel *kernels[GT_SIDES]; /* NULL on a side that lacks it */
    struct gt_sample amount, calls;
    struct gt_rule rule;

    enum gt_status status;
    enum gt_cause cause;
    bool gated;
    double p;                            /* NAN where no test was made */
    size_t runs_needed;                  /* a side, if it is undecided */
    const struct gt_kernel_shape *shape; /* if the cause lies in this launch shape alone */
    double shape_change;
    const char *explanation; /* NULL unless it is at least GT_WORSE */
};

enum gt_verdict {
    GT_VERDICT_UNCHANGED,
    GT_VERDICT_FASTER,
    GT_VERDICT_REGRESSION,
    GT_VERDICT_CANNOT_JUDGE,
};

/* Set the first two members, and zero the rest. */
struct gt_comparison {
    const struct gt_side *sides[GT_SIDES];
    const struct gt_budget *budget;

    struct gt_sizes sizes;
    bool per_step;
    double *divisors; /* by run: its steps, or 1 */
    double *work;     /* by run: how much it did, relative to the base's mean */
    struct gt_item metrics[GT_METRIC_COUNT];
    struct gt_item *kernels; /* the worst first */
    size_t kernel_count;
    /* Regressions, then what is undecided. Kernels come before the totals that they explain. */
    const struct gt_item **findings;
    size_t finding_count;
    struct gt_remarks obstacles, notes;
    enum gt_verdict verdict;
    struct gt_heap heap;
};

void gt_compare(struct gt_comparison *comparison);

/* Its stages, in order. */
void gt_line_up(struct gt_comparison *comparison);
void gt_weigh(struct gt_comparison *comparison);
void gt_explain(struct gt_comparison *comparison);

#define GT_REMARK(comparison, list, ...)                \
    gt_remark(&(comparison)->heap, &(comparison)->list, \
              gt_heap_printf(&(comparison)->heap, __VA_ARGS__))

/* Per step or per run, from each side's tally. Either may be NULL, for zero. */
struct gt_sample gt_sample_of(struct gt_comparison *comparison, const struct gt_tally *base,
                              const struct gt_tally *head);
/* Whether the metric was recorded and applies. */
bool gt_is_measured(const struct gt_item *metric);

static inline size_t gt_run_count(const struct gt_comparison *comparison)
{
    return comparison->sizes.base + comparison->sizes.head;
}

/* Whether a first step, which is often unlike the rest, weighs more in some runs' means. */
static inline bool gt_first_steps_weigh_unequally(const struct gt_comparison *comparison)
{
    return !comparison->sides[GT_BASE]->choices[GT_SKIP_STEPS] &&
           !gt_all_equal(comparison->divisors, gt_run_count(comparison));
}

static inline const struct gt_kernel *gt_kernel_of(const struct gt_item *item)
{
    return item->kernels[item->kernels[GT_HEAD] ? GT_HEAD : GT_BASE];
}

static inline double gt_added(const struct gt_sample *sample)
{
    return sample->means[GT_HEAD] - sample->means[GT_BASE];
}

/* A fraction; infinite for a rise from nothing. */
static inline double gt_change(const struct gt_sample *sample)
{
    return gt_added(sample) == 0 ? 0 : gt_added(sample) / sample->means[GT_BASE];
}

/* A kernel's mean time per call on each side, without `values`. */
static inline struct gt_sample gt_call_times(const struct gt_item *kernel)
{
    struct gt_sample times = {0};
    for (enum gt_which side = 0; side < GT_SIDES; side++)
        if (kernel->calls.means[side] > 0)
            times.means[side] = kernel->amount.means[side] / kernel->calls.means[side];
    return times;
}
