/* One process's events in time order, however the file has them. Chunks are loaded as the clock
 * reaches them, so memory depends on how many overlap and not on how many there are. */
#pragma once

#include "decode/analysis/prefetch.h"

/* Set the members down to `context`, and zero the rest. */
struct gt_merge {
    struct gt_job *job;
    struct gt_process *process;
    unsigned classes;
    bool from_start; /* read all that precedes the window, not only the last of it */
    unsigned cores;
    size_t progress_end; /* if not 0, progress is shown as of a job of this many processes */
    void (*untimed)(void *context, const struct gt_event *event);
    void *context;

    struct gt_prefetch prefetch;
    uint64_t horizon;       /* no event that is not loaded comes before this */
    struct gt_bytes runs;   /* a heap of sorted runs */
    struct gt_run *playing; /* the heap's top, perhaps out of place; NULL if there is none */
    uint64_t clear_until;   /* nothing else is due before this */
    bool failed;
};

void gt_merge_start(struct gt_merge *merge);
/* Chooses `playing` anew, or returns false. */
bool gt_merge_switch(struct gt_merge *merge);
void gt_merge_free(struct gt_merge *merge);

/* Valid until the next call. NULL at the end, or with `failed` when memory runs out. Events outside
 * the window come too, where they may explain those inside. */
static inline const struct gt_event *gt_merge_next(struct gt_merge *merge)
{
    constexpr size_t FETCH_AHEAD = 32; /* as another core wrote the runs */
    const struct gt_run *run = merge->playing;
    if ((!run || run->next == run->end || gt_run_due(run) >= merge->clear_until) &&
        !gt_merge_switch(merge))
        return NULL;
    __builtin_prefetch(merge->playing->next + FETCH_AHEAD);
    return merge->playing->next++;
}
