/* Turns the next chunk into sorted runs of events, on another thread, while the last is played. */
#pragma once

#include "decode/analysis/loader.h"
#include "writer/base/thread.h"
#include "writer/base/units.h"

/* GPU clocks can put work a little before the call that launched it, so work is held back by
 * this much relative to the host's events. */
#define GT_CLOCK_SLACK (10 * GT_MILLISECOND)

struct gt_run {
    uint64_t due; /* of `next` */
    const struct gt_event *next, *end;
    uint64_t delay;
    struct gt_bytes memory;
    struct gt_run *link;
};

struct gt_prefetch {
    struct gt_run *retired;
    bool has_thread, asked;
    pthread_t thread;
    sem_t go, done;

    /* From an ask until its wait, these are the thread's. */
    alignas(64) struct gt_place *place;
    const struct gt_process *process;
    struct gt_time_range needed;
    struct gt_loader loader;
    struct gt_run *ready, *spare;
    struct gt_bytes untimed; /* the chunk's struct gt_event that are in no run */
    struct gt_bytes scratch;
    bool fine;
};

/* `prefetch` is zeroed. Events that do not overlap `needed` are left out. */
void gt_prefetch_start(struct gt_prefetch *prefetch, struct gt_job *job,
                       const struct gt_process *process, unsigned classes,
                       struct gt_time_range needed);
void gt_prefetch_ask(struct gt_prefetch *prefetch, struct gt_place *place);
/* False when memory ran out. */
bool gt_prefetch_wait(struct gt_prefetch *prefetch);
/* After a wait: each of the chunk's runs, then NULL. Retire them once played. */
struct gt_run *gt_prefetch_take(struct gt_prefetch *prefetch);
void gt_prefetch_retire(struct gt_prefetch *prefetch, struct gt_run *run);
void gt_prefetch_free(struct gt_prefetch *prefetch);

/* Among events due together: outer before inner, and never by their order in the file. */
bool gt_wins_tie(const struct gt_event *a, const struct gt_event *b);
