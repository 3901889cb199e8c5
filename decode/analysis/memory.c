#include "decode/analysis/memory.h"

#include <search.h>
#include <stdlib.h>

struct tracker {
    struct gt_observer observer;
    struct gt_memory memory;
    struct gt_keyed uses;
    void *live; /* a tree of allocations, by address */
};

static int compare_addresses(const void *a, const void *b)
{
    return gt_order(((const struct gt_event *)a)->id, ((const struct gt_event *)b)->id);
}

static struct gt_memory_use *use_of(struct tracker *tracker, const struct gt_trait *trait)
{
    uint64_t key = (uint64_t)trait->name->id << 32 | trait->device;
    struct gt_memory_use *use = gt_keyed_item(&tracker->uses, key, sizeof(*use));
    tracker->observer.failed |= !use;
    if (use && !use->kind)
        *use = (struct gt_memory_use){tracker->observer.process, trait->device, trait->name};
    return use;
}

/* Before the window the peak follows the level, so that it starts from what was held then. */
static void note_level(struct gt_memory_use *use, uint64_t time, bool in_window)
{
    if (!in_window || use->held_bytes > use->peak_bytes) {
        use->peak_bytes = use->held_bytes;
        use->peak_time = time;
    }
}

static void release(struct tracker *tracker, const struct gt_event *event, bool in_window)
{
    struct gt_event **found = tfind(event, &tracker->live, compare_addresses);
    if (!found)
        return;
    struct gt_event *block = *found;
    struct gt_memory_use *use = use_of(tracker, block->trait);
    if (use) {
        use->frees += in_window;
        use->held_blocks--;
        use->held_bytes -= block->amount;
        note_level(use, event->start, in_window);
    }
    tdelete(block, &tracker->live, compare_addresses);
    free(block);
}

static void track(void *self, const struct gt_event *event)
{
    struct tracker *tracker = self;
    bool in_window = gt_query_overlaps(tracker->observer.job->query, event->start, event->start);
    /* An address that is handed out again was freed, even if that record is missing. */
    release(tracker, event, in_window);
    if (event->trait->flags & GT_FREES)
        return;
    struct gt_memory_use *use = use_of(tracker, event->trait);
    struct gt_event *block = malloc(sizeof(*block));
    if (block)
        *block = *event;
    if (!use || !block || !tsearch(block, &tracker->live, compare_addresses)) {
        tracker->observer.failed = true;
        free(block);
        return;
    }
    use->allocations += in_window;
    use->allocated_bytes += in_window ? event->amount : 0;
    use->held_blocks++;
    use->held_bytes += event->amount;
    note_level(use, event->start, in_window);
}

static void close_process(void *self)
{
    struct tracker *tracker = self;
    struct gt_memory *memory = &tracker->memory;
    while (tracker->live) {
        struct gt_event *block = *(struct gt_event **)tracker->live;
        struct gt_held_block held = {tracker->observer.process, *block};
        gt_bytes_put(&memory->held, &held, sizeof(held));
        tdelete(block, &tracker->live, compare_addresses);
        free(block);
    }
    gt_bytes_put(&memory->uses, tracker->uses.items.data, tracker->uses.items.size);
    gt_keyed_free(&tracker->uses);
    tracker->observer.failed |= memory->held.failed || memory->uses.failed;
}

static void join(void *self, void *copy)
{
    struct tracker *tracker = self, *other = copy;
    gt_join_lists(self, &tracker->memory.uses, &other->memory.uses);
    gt_join_lists(self, &tracker->memory.held, &other->memory.held);
}

static int compare_held(const void *left, const void *right)
{
    const struct gt_held_block *a = left, *b = right;
    int order = gt_order(b->allocation.amount, a->allocation.amount);
    order = order ? order : gt_order(a->process, b->process);
    return order ? order : compare_addresses(&a->allocation, &b->allocation);
}

bool gt_find_memory(struct gt_job *job, struct gt_memory *memory)
{
    struct tracker tracker = {{GT_ONLY(GT_ALLOCATION), .from_start = true, .other = track,
                               .process_done = close_process, .size = sizeof(tracker),
                               .join = join}};
    bool fine = gt_replay_for(job, &tracker.observer);
    *memory = tracker.memory;
    if (memory->held.size)
        qsort(memory->held.data, GT_ITEM_COUNT(&memory->held, struct gt_held_block),
              sizeof(struct gt_held_block), compare_held);
    return fine;
}

void gt_memory_free(struct gt_memory *memory)
{
    gt_bytes_free(&memory->uses);
    gt_bytes_free(&memory->held);
}
