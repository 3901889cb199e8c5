#include "decode/analysis/scopes.h"

#include <stdlib.h>

static void release_range(struct gt_scopes *scopes, struct gt_range *range)
{
    if (--range->references)
        return;
    scopes->done(scopes->context, range);
    free(range);
}

void gt_scope_release(struct gt_scopes *scopes, struct gt_scope *scope)
{
    /* Work is counted in its innermost scope, and handed outwards here. */
    while (scope && !--scope->references) {
        struct gt_scope *outer = scope->outer;
        gt_projection_add(&scope->range->gpu, scope->gpu);
        if (outer)
            gt_projection_add(&outer->gpu, scope->gpu);
        release_range(scopes, scope->range);
        free(scope);
        scope = outer;
    }
}

/* Takes over a reference to `range`. */
static void push(struct gt_scopes *scopes, struct gt_scope **innermost, struct gt_range *range)
{
    struct gt_scope *outer = *innermost, *scope = malloc(sizeof(*scope));
    if (!scope) {
        scopes->failed = true;
        release_range(scopes, range);
        return;
    }
    *scope = (struct gt_scope){
        .range = range,
        .outer = outer,
        .earliest_end = GT_MIN(range->event.end, outer ? outer->earliest_end : GT_STILL_OPEN),
        .references = 1,
        .in_chosen_range =
            range->event.trait->flags & GT_CHOSEN_RANGE || (outer && outer->in_chosen_range),
    };
    scope->shared = outer ? outer->shared : NULL;
    if (range->event.trait->flags & GT_SHARED_RANGE)
        scope->shared = scope;
    range->in_chosen_range |= scope->in_chosen_range;
    *innermost = scope;
}

void gt_scope_open(struct gt_scopes *scopes, struct gt_scope **innermost,
                   const struct gt_event *event)
{
    struct gt_range *range = malloc(sizeof(*range));
    if (!range) {
        scopes->failed = true;
        return;
    }
    *range = (struct gt_range){.event = *event, .references = 1};
    if (*innermost) {
        range->level = (*innermost)->range->level + 1;
        (*innermost)->range->children++;
    }
    push(scopes, innermost, range);
}

void gt_scope_close_earliest(struct gt_scopes *scopes, struct gt_scope **innermost)
{
    struct gt_scope *old = *innermost, *kept = old;
    uint64_t end = old->earliest_end;
    /* Ranges that do not nest leave inner ones open, and those get new scopes. */
    gt_bytes_clear(&scopes->survivors);
    for (; kept && kept->earliest_end == end; kept = kept->outer)
        if (kept->range->event.end != end)
            gt_bytes_put(&scopes->survivors, &kept->range, sizeof(void *));
    scopes->failed |= scopes->survivors.failed;
    if (kept)
        kept->references++;
    *innermost = kept;
    for (size_t i = GT_ITEM_COUNT(&scopes->survivors, void *); i--;) {
        struct gt_range *range = GT_ITEMS(&scopes->survivors, struct gt_range *)[i];
        range->references++;
        push(scopes, innermost, range);
    }
    gt_scope_release(scopes, old);
}
