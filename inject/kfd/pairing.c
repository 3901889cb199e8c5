#include "inject/kfd/pairing.h"

#include <string.h>

#include "writer/base/units.h"

/* A fault or migration that begins again after this long has lost its end. */
constexpr uint64_t STALE = GT_SECOND;

/* The start that an event is, or that it would end. Its type is 0 if it is neither. */
static struct gt_kfd_start start_of(const struct gt_kfd_event *event)
{
    struct gt_kfd_start start = {0, event->trigger, event->timestamp, .writes = event->writes};
    if (event->type == GT_KFD_MIGRATE_START || event->type == GT_KFD_MIGRATE_END) {
        start.type = GT_KFD_MIGRATE_START;
        start.key[0] = event->address;
        start.key[1] = event->bytes;
        start.key[2] = (uint64_t)event->from_gpu_id << 32 | event->to_gpu_id;
    } else if (event->type == GT_KFD_FAULT_START || event->type == GT_KFD_FAULT_END) {
        start.type = GT_KFD_FAULT_START;
        start.key[0] = event->address;
        start.key[1] = event->gpu_id;
    } else if (event->type == GT_KFD_QUEUE_EVICTION ||
               (event->type == GT_KFD_QUEUE_RESTORE && !event->rescheduled)) {
        start.type = GT_KFD_QUEUE_EVICTION;
        start.key[0] = event->process_id;
        start.key[1] = event->gpu_id;
    }
    return start;
}

static struct gt_kfd_start *find(struct gt_kfd_pairing *pairing, const struct gt_kfd_start *like)
{
    for (size_t i = pairing->count; i--;) {
        struct gt_kfd_start *open = &pairing->open[i];
        if (open->type == like->type && !memcmp(open->key, like->key, sizeof(like->key)))
            return open;
    }
    return NULL;
}

static void forget(struct gt_kfd_pairing *pairing, struct gt_kfd_start *open)
{
    size_t later = --pairing->count - (size_t)(open - pairing->open);
    memmove(open, open + 1, later * sizeof(*open));
}

/* As in AMD's tools, the first of several starts holds, unless it is stale. */
static void on_start(struct gt_kfd_pairing *pairing, const struct gt_kfd_start *start)
{
    struct gt_kfd_start *open = find(pairing, start);
    if (open || pairing->count == GT_KFD_MAX_OPEN) {
        pairing->unmatched_starts++;
        if (open &&
            (start->type == GT_KFD_QUEUE_EVICTION || start->timestamp < open->timestamp + STALE))
            return;
        forget(pairing, open ? open : pairing->open);
    }
    pairing->open[pairing->count++] = *start;
}

bool gt_kfd_pair(struct gt_kfd_pairing *pairing, const struct gt_kfd_event *event,
                 struct gt_kfd_start *start)
{
    struct gt_kfd_start half = start_of(event);
    if (!half.type)
        return false;
    if (half.type == event->type) {
        on_start(pairing, &half);
        return false;
    }
    struct gt_kfd_start *open = find(pairing, &half);
    if (!open || open->timestamp > event->timestamp) {
        pairing->unmatched_ends++;
        return false;
    }
    *start = *open;
    forget(pairing, open);
    return true;
}

void gt_kfd_pairing_give_up(struct gt_kfd_pairing *pairing)
{
    pairing->unmatched_starts += pairing->count;
    pairing->count = 0;
}
