/* The ranges that are open on a thread, and the GPU work that was launched inside them. */
#pragma once

#include "decode/analysis/model.h"

/* A stretch of GPU work, from its first start to its last end. */
struct gt_projection {
    struct gt_time_range time;
    uint64_t operations;
};

static inline void gt_projection_add(struct gt_projection *into, struct gt_projection more)
{
    gt_time_range_widen(&into->time, more.time);
    into->operations += more.operations;
}

struct gt_range {
    struct gt_event event;
    struct gt_projection gpu; /* complete only when the range is done */
    uint32_t level, children;
    uint32_t references;
    bool in_chosen_range; /* itself, or one around it */
};

/* An innermost range and those around it. It never changes, so a launch can keep it. */
struct gt_scope {
    struct gt_range *range;
    struct gt_scope *outer;
    struct gt_scope *shared; /* the innermost with GT_SHARED_RANGE, from this one outwards */
    struct gt_projection gpu;
    uint64_t earliest_end;
    uint32_t references;
    bool in_chosen_range;
};

/* Set the first two members, and zero the rest. */
struct gt_scopes {
    void (*done)(void *context, const struct gt_range *range); /* nothing refers to it any more */
    void *context;
    struct gt_bytes survivors;
    bool failed;
};

/* These change `*innermost`, which holds a reference or is NULL. */
void gt_scope_open(struct gt_scopes *scopes, struct gt_scope **innermost,
                   const struct gt_event *range);
/* Closes the ranges that end first, wherever they are in the scope. */
void gt_scope_close_earliest(struct gt_scopes *scopes, struct gt_scope **innermost);
void gt_scope_release(struct gt_scopes *scopes, struct gt_scope *scope);

/* The innermost range's trait without its thread, or NULL. */
static inline const struct gt_trait *gt_scope_name(const struct gt_scope *scope)
{
    return scope ? scope->range->event.trait->by_name : NULL;
}
