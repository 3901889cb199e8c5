/* Plays each of a job's processes in time order, with GPU work joined to its launch and calls to
 * their ranges. Nothing is joined across processes. */
#pragma once

#include "decode/analysis/job.h"
#include "decode/analysis/keyed.h"
#include "decode/analysis/launches.h"

struct gt_call {
    const struct gt_event *event;
    const struct gt_scope *scope;
    bool nested; /* in another call, as a driver call is in a runtime call */
};

static inline void gt_host_counts_add(struct gt_host_counts *counts, const struct gt_call *call)
{
    uint32_t flags = call->nested ? 0 : call->event->trait->flags;
    counts->syncs += !!(flags & GT_SYNCS);
    counts->allocations += !!(flags & GT_ALLOCATES);
}

/* An analysis. It hears only of what the query selects; any function may be NULL. Embed it as the
 * first member of the analysis's state. */
struct gt_observer {
    unsigned classes; /* to load; without calls there are no launches, without ranges no scopes */
    bool from_start;  /* `other` also hears of what precedes the window */

    /* `launch` is NULL when the call is not in the trace. */
    void (*work)(void *self, const struct gt_event *work, const struct gt_launch *launch);
    void (*call)(void *self, const struct gt_call *call);
    void (*range_begins)(void *self, const struct gt_event *range);
    void (*other)(void *self, const struct gt_event *event);
    /* These three come in no particular order. */
    void (*untimed)(void *self, const struct gt_event *event);
    void (*range_done)(void *self, const struct gt_range *range);
    void (*launch_done)(void *self, const struct gt_launch *launch);
    void (*process_done)(void *self);

    /* Processes are played one after another, unless all observers give the `size` of their state.
     * Then other threads each play a stretch of the job to a copy, made before anything is played
     * and finished by `fork` if there is one. `join` takes the copies' results in the job's order,
     * and frees what they hold. */
    size_t size;
    void (*fork)(const void *self, void *copy);
    void (*join)(void *self, void *copy);

    /* Set by the replay. */
    struct gt_job *job;
    size_t process;
    /* Set by the observer when memory runs out. */
    bool failed;
};

/* The most threads among which a replay divides the job. */
unsigned gt_replay_workers(const struct gt_job *job);
bool gt_replay(struct gt_job *job, struct gt_observer *const *observers, size_t count);

/* For a `join`: appends a copy's results, and frees them. */
void gt_join_lists(struct gt_observer *observer, struct gt_bytes *list, struct gt_bytes *more);

static inline bool gt_replay_for(struct gt_job *job, struct gt_observer *observer)
{
    return gt_replay(job, &observer, 1);
}
