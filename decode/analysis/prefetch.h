/* Turns the next chunks into sorted runs of events, on other threads, while the last are played. */
#pragma once

#include "decode/analysis/loader.h"
#include "decode/pipeline.h"
#include "writer/base/units.h"

/* GPU clocks can put work a little before the call that launched it, so work is held back by
 * this much relative to the host's events. */
#define GT_CLOCK_SLACK (10 * GT_MILLISECOND)

struct gt_run {
    uint64_t due; /* of `next` */
    const struct gt_event *next, *end;
    uint64_t delay, rounding; /* both 0 but for work */
    struct gt_bytes memory;
    struct gt_run *link;
};

/* Work falls due a millisecond's worth at a time, which makes the merge's branches predictable. */
#define GT_WORK_ROUNDING ((1u << 20) - 1)

static inline uint64_t gt_run_due(const struct gt_run *run)
{
    return (run->next->start + run->delay) | run->rounding;
}

struct gt_planned_chunk {
    uint64_t due; /* none of its events comes before this */
    struct gt_place *place;
};

/* What some neighbours in the plan held. */
struct gt_load {
    struct gt_run *runs;     /* a list; retire each once played */
    struct gt_bytes untimed; /* the struct gt_event that are in no run */
    uint64_t horizon;        /* when the next load is due */
    bool failed;             /* memory ran out */
};

enum {
    GT_MAX_LOADERS = 4
};

/* Set the members down to `plan`, and zero the rest. */
struct gt_prefetch {
    struct gt_job *job;
    const struct gt_process *process;
    unsigned classes;
    struct gt_time_range needed; /* events that do not overlap it are left out */
    struct gt_bytes plan;        /* struct gt_planned_chunk, by `due`; taken over */

    struct gt_bytes bounds; /* size_t: where in the plan each load begins, and the last ends */
    struct gt_pipeline pipeline;
    struct gt_load loads[2 * GT_MAX_LOADERS + 1];
    struct gt_prefetcher {
        alignas(64) struct gt_prefetch *prefetch;
        struct gt_loader loader;
        struct gt_load *load;
        struct gt_bytes scratch;
    } workers[GT_MAX_LOADERS];
    pthread_mutex_t spare_lock;
    struct gt_run *spare;
};

/* With one core, the caller does the loading. False when memory runs out; free it either way. */
bool gt_prefetch_start(struct gt_prefetch *prefetch, unsigned cores);
/* Valid until the next call; NULL after the last. */
struct gt_load *gt_prefetch_next(struct gt_prefetch *prefetch);
void gt_prefetch_retire(struct gt_prefetch *prefetch, struct gt_run *run);
void gt_prefetch_free(struct gt_prefetch *prefetch);

static inline struct gt_run *gt_run_pop(struct gt_run **list)
{
    struct gt_run *run = *list;
    if (run)
        *list = run->link;
    return run;
}

/* By start, then outer before inner, and never by their order in the file. */
bool gt_event_precedes(const struct gt_event *a, const struct gt_event *b);
