/* One side of a comparison: what is kept of its runs. A baseline file holds exactly this, so traces
 * and their baseline give the same verdict. Everything in this folder dies when memory runs out. */
#pragma once

#include "decode/analysis/model.h"
#include "tools/diff/heap.h"
#include "tools/report/table.h"

enum gt_metric {
    /* These three are sums over the kernels, and are not stored. */
    GT_KERNEL_TIME,
    GT_COMMUNICATION_TIME,
    GT_OUTSIDE_TIME,

    GT_BUSY_TIME,
    GT_COPY_TIME,
    GT_STEP_TIME,
    GT_IDLE_TIME,
    GT_API_TIME,
    GT_LAUNCH_COUNT,
    GT_SYNC_COUNT,
    GT_COPY_COUNT,
    GT_ALLOCATION_COUNT,
    GT_COPIED_BYTES,
    GT_PEAK_MEMORY,
    GT_METRIC_COUNT,

    GT_FIRST_STORED_METRIC = GT_BUSY_TIME,
};

extern const struct gt_metric_about {
    const char *key, *title;
    enum gt_unit unit;
} gt_metrics[GT_METRIC_COUNT];

/* GT_METRIC_COUNT if there is none. */
enum gt_metric gt_find_metric(const char *key);

enum {
    GT_MAX_RUNS = 1000,
    GT_QUANTILES = 33,
};

/* A number per run. With no values it is 0 in all of them; one value stands for all. */
struct gt_run_series {
    uint64_t *values;
    size_t count;
};

static inline uint64_t gt_run_series_at(struct gt_run_series series, size_t run)
{
    return series.count ? series.values[series.count > 1 ? run : 0] : 0;
}

enum gt_part {
    GT_OUTSIDE_STEPS,
    GT_IN_STEPS,
    GT_PARTS
};

struct gt_tally {
    struct gt_run_series parts[GT_PARTS];
};

struct gt_kernel_shape {
    struct gt_launch_shape launch;
    struct gt_tally calls, time; /* empty for a kernel's only shape, and for a minor one */
};

struct gt_kernel {
    uint64_t id, family; /* hashes of the full name, and of it without generated suffixes */
    const char *name;    /* compact, and of bounded length */
    const char *full;    /* NULL in a baseline */
    const char *range;   /* where it is mostly launched, or NULL */
    const char *caller;  /* the line that mostly does so, or NULL */
    bool communicates;
    struct gt_tally calls, time;
    struct gt_kernel_shape *shapes; /* the main one first */
    size_t shape_count;
    struct gt_run_series quantiles; /* of a major kernel's calls: GT_QUANTILES durations, or none */
};

/* NULL if it is not among those that were kept. */
const struct gt_kernel_shape *gt_find_shape(const struct gt_kernel *kernel,
                                            const struct gt_launch_shape *launch);

/* Where some of a metric comes from, such as one API call in one range. */
struct gt_contributor {
    enum gt_metric metric;
    const char *name, *range; /* either may be NULL */
    struct gt_tally amount;
};

/* Orders sources by what they are. For qsort. */
int gt_contributor_compare(const void *left, const void *right);

/* The options that leave part of a run out, as typed; NULL where not given. */
enum gt_run_choice {
    GT_CHOOSE_RANGE,
    GT_CHOOSE_STEP,
    GT_CHOOSE_COMM,
    GT_SKIP_RANGE,
    GT_SKIP_STEPS,
    GT_SKIP_LAUNCHES,
    GT_SKIP_TIME,
    GT_CHOICE_COUNT,
};
extern const char *const gt_choice_names[GT_CHOICE_COUNT];

/* Sentences. */
struct gt_remarks {
    const char **items;
    size_t count;
};

/* Ignores a repeat. `text` must outlive the list. */
void gt_remark(struct gt_heap *heap, struct gt_remarks *remarks, const char *text);

struct gt_side {
    size_t runs;
    const char *gpus, *settings;
    const char *choices[GT_CHOICE_COUNT];
    bool unfinished;                   /* so only its whole steps count */
    struct gt_run_series steps, ranks; /* steps of all processes, and the processes that have any */
    struct gt_run_series first_step_time; /* of the compute kernels in each process's first step */
    struct gt_tally metrics[GT_METRIC_COUNT];
    struct gt_run_series typical[GT_METRIC_COUNT]; /* in the median step */
    struct gt_kernel *kernels;                     /* by name */
    struct gt_contributor *sources;
    size_t kernel_count, source_count;
    struct gt_remarks flaws; /* why its runs cannot be judged */
    struct gt_heap heap;
};

static inline uint64_t gt_tally_at(const struct gt_tally *tally, size_t run)
{
    return gt_run_series_at(tally->parts[GT_OUTSIDE_STEPS], run) +
           gt_run_series_at(tally->parts[GT_IN_STEPS], run);
}

/* Makes the series as long as the side has runs, if it is empty. */
void gt_run_series_add(struct gt_side *side, struct gt_run_series *series, size_t run,
                       uint64_t amount);
