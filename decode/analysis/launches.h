/* Finds the call behind GPU work by correlation id, in bounded memory. */
#pragma once

#include "decode/analysis/scopes.h"
#include "writer/base/strings.h"

/* Running counts of a process's calls. */
struct gt_host_counts {
    uint32_t syncs, allocations;
};

struct gt_launch {
    uint64_t id, start, end;
    const struct gt_trait *call;
    struct gt_scope *scope;
    /* The range in which its thread spent longest at a stretch since the launch before. */
    const struct gt_trait *lull;
    /* The same since its last sync or blocking copy returned, at `wait_end`, which may be 0. */
    const struct gt_trait *lull_after_wait;
    uint64_t wait_end;
    struct gt_host_counts before;
    struct gt_projection gpu; /* of the selected work */
    uint32_t graph;
    bool has_work; /* selected or not */
    bool has_lull; /* false for a thread's first launch */
    bool follows_sync, nested;
    bool captured; /* into a graph, so it runs nothing */
};

/* The range that made the launch late for a device that was idle from `since`, or NULL. A wait that
 * ended in the first half of that time was for the work before it, and is not to blame. */
static inline const struct gt_trait *gt_range_to_blame(const struct gt_launch *launch,
                                                       uint64_t since)
{
    uint64_t middle = since + gt_after(launch->start, since) / 2;
    return launch->wait_end && launch->wait_end < middle ? launch->lull_after_wait : launch->lull;
}

/* Set the first two members, and zero the rest. */
struct gt_launches {
    void (*done)(void *context, const struct gt_launch *launch); /* no more work can join it */
    void *context;
    /* A call stays in the ring until its slot is needed. If work may yet come for it, it then
     * moves to the newer of two generations. */
    struct gt_bytes ring;
    uint64_t last_id;
    struct gt_generation {
        struct gt_string_set ids;
        struct gt_bytes launches;
    } generations[2];
    bool failed;
};

/* Valid until the next add. NULL if there is none. */
struct gt_launch *gt_launches_find(const struct gt_launches *launches, uint64_t id);
/* Room for a call with this id, which is not 0. NULL when memory runs out. */
struct gt_launch *gt_launches_add(struct gt_launches *launches, uint64_t id);
/* All that remain are done. */
void gt_launches_finish(struct gt_launches *launches);
