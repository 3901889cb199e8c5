#include "decode/analysis/hang.h"

#include <stdlib.h>

enum {
    KEPT_UNFINISHED = 1 << 16
};

struct search {
    struct gt_observer observer;
    struct gt_bytes clues;
    /* The rest is per process. */
    struct gt_clue last[GT_CLUE_LAST_CALL + 1];
    struct gt_bytes open, unfinished, untimed; /* struct gt_clue */
};

static int compare_times(const void *left, const void *right)
{
    const struct gt_clue *a = left, *b = right;
    int order = gt_order(a->start - 1, b->start - 1); /* unknown times come last */
    order = order ? order : gt_order(a->number, b->number);
    order = order ? order : gt_order(a->id, b->id);
    return order ? order : gt_trait_compare(a->trait, b->trait);
}

static int compare_ids(const void *a, const void *b)
{
    return gt_order(((const struct gt_clue *)a)->id, ((const struct gt_clue *)b)->id);
}

static void sort(struct gt_bytes *list, int (*compare)(const void *, const void *))
{
    if (list->size)
        qsort(list->data, GT_ITEM_COUNT(list, struct gt_clue), sizeof(struct gt_clue), compare);
}

static void add(struct search *search, struct gt_bytes *list, struct gt_clue clue)
{
    gt_bytes_put(list, &clue, sizeof(clue));
    search->observer.failed |= list->failed;
    size_t kept = KEPT_UNFINISHED * sizeof(clue);
    if (list->size == 2 * kept) {
        sort(list, compare_times);
        memcpy(list->data, list->data + kept, kept);
        list->size = kept;
    }
}

static void note_last(struct search *search, enum gt_clue_kind kind, const struct gt_event *event,
                      const struct gt_scope *scope, uint64_t thread)
{
    search->last[kind] = (struct gt_clue){0,
                                          kind,
                                          event->start,
                                          event->trait,
                                          gt_scope_name(scope),
                                          thread,
                                          event->id,
                                          search->last[kind].number + 1};
}

static void see_work(void *self, const struct gt_event *work, const struct gt_launch *launch)
{
    const struct gt_scope *scope = launch ? launch->scope : NULL;
    uint64_t thread = launch ? launch->call->thread : 0;
    note_last(self, GT_CLUE_LAST_WORK, work, scope, thread);
    if (work->trait->flags & GT_COMMUNICATES)
        note_last(self, GT_CLUE_LAST_COLLECTIVE, work, scope, thread);
}

static void see_call(void *self, const struct gt_call *call)
{
    note_last(self, GT_CLUE_LAST_CALL, call->event, call->scope, call->event->trait->thread);
}

static void see_range(void *self, const struct gt_event *range)
{
    struct search *search = self;
    if (range->end == GT_STILL_OPEN)
        add(search, &search->open,
            (struct gt_clue){0, GT_CLUE_OPEN_RANGE, range->start, range->trait,
                             .thread = range->trait->thread});
}

static void see_untimed(void *self, const struct gt_event *work)
{
    struct search *search = self;
    if (gt_is(work->trait, GT_WORK) && !work->end)
        add(search, &search->untimed,
            (struct gt_clue){0, GT_CLUE_UNFINISHED, work->start, work->trait, .id = work->id});
}

static void see_launch(void *self, const struct gt_launch *launch)
{
    struct search *search = self;
    uint32_t flags = launch->call->flags;
    /* Copy calls are left out: one of no bytes, or between host buffers, leaves no record. */
    if (flags & (GT_LAUNCHES_KERNEL | GT_LAUNCHES_GRAPH) && !(flags & GT_FAILED) &&
        !launch->has_work && !launch->captured && !launch->nested)
        add(search, &search->unfinished,
            (struct gt_clue){0, GT_CLUE_UNFINISHED, launch->start, launch->call,
                             gt_scope_name(launch->scope), launch->call->thread, launch->id});
}

/* A forced flush records work that is still running, which gives its launch a name. */
static void name_unfinished(struct search *search)
{
    size_t launches = GT_ITEM_COUNT(&search->unfinished, struct gt_clue);
    sort(&search->unfinished, compare_ids);
    sort(&search->untimed, compare_times);
    for (size_t i = 0; i < GT_ITEM_COUNT(&search->untimed, struct gt_clue); i++) {
        const struct gt_clue *work = &GT_ITEMS(&search->untimed, struct gt_clue)[i];
        struct gt_clue *launch =
            launches ? bsearch(work, search->unfinished.data, launches, sizeof(*work), compare_ids)
                     : NULL;
        if (launch && launch->trait->class == GT_CALL)
            launch->trait = work->trait;
        else
            gt_bytes_put(&search->unfinished, work, sizeof(*work));
    }
    search->observer.failed |= search->unfinished.failed;
}

static void keep(struct search *search, struct gt_clue *clues, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        clues[i].process = search->observer.process;
        if (clues[i].trait)
            gt_bytes_put(&search->clues, &clues[i], sizeof(*clues));
    }
    search->observer.failed |= search->clues.failed;
}

static void close_process(void *self)
{
    struct search *search = self;
    name_unfinished(search);
    keep(search, search->last, GT_COUNT(search->last));
    struct gt_bytes *lists[] = {&search->open, &search->unfinished};
    for (size_t i = 0; i < GT_COUNT(lists); i++) {
        sort(lists[i], compare_times);
        keep(search, GT_ITEMS(lists[i], struct gt_clue), GT_ITEM_COUNT(lists[i], struct gt_clue));
        gt_bytes_free(lists[i]);
    }
    gt_bytes_free(&search->untimed);
    *search = (struct search){search->observer, search->clues};
}

static void join(void *self, void *copy)
{
    struct search *search = self, *other = copy;
    gt_join_lists(self, &search->clues, &other->clues);
}

bool gt_find_clues(struct gt_job *job, struct gt_bytes *clues)
{
    struct search search = {{GT_WORK | GT_CALLS | GT_RANGES, .work = see_work, .call = see_call,
                             .range_begins = see_range, .untimed = see_untimed,
                             .launch_done = see_launch, .process_done = close_process,
                             .size = sizeof(search), .join = join}};
    bool fine = gt_replay_for(job, &search.observer);
    *clues = search.clues;
    return fine;
}
