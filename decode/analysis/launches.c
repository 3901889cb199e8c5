#include "decode/analysis/launches.h"

enum {
    RING_SIZE = 1 << 14,
    GENERATION_SIZE = 1 << 17,
    MAX_SKIP = 16,
    FETCH_AHEAD = 64, /* slots */
};

struct gt_launch *gt_launches_find(const struct gt_launches *launches, uint64_t id)
{
    if (!id || !launches->ring.size)
        return NULL;
    struct gt_launch *slot = &GT_ITEMS(&launches->ring, struct gt_launch)[id % RING_SIZE];
    if (slot->id == id)
        return slot;
    for (size_t i = 0; i < GT_COUNT(launches->generations); i++) {
        const struct gt_generation *generation = &launches->generations[i];
        uint32_t index = gt_string_set_find(&generation->ids, &id, sizeof(id));
        if (index < GT_ITEM_COUNT(&generation->launches, struct gt_launch))
            return &GT_ITEMS(&generation->launches, struct gt_launch)[index];
    }
    return NULL;
}

static void finish_all(struct gt_launches *launches, struct gt_bytes *list)
{
    for (size_t i = 0; i < GT_ITEM_COUNT(list, struct gt_launch); i++)
        if (GT_ITEMS(list, struct gt_launch)[i].id)
            launches->done(launches->context, &GT_ITEMS(list, struct gt_launch)[i]);
    gt_bytes_free(list);
}

static void age(struct gt_launches *launches)
{
    finish_all(launches, &launches->generations[1].launches);
    gt_string_set_free(&launches->generations[1].ids);
    launches->generations[1] = launches->generations[0];
    launches->generations[0] = (struct gt_generation){0};
}

static void set_aside(struct gt_launches *launches, const struct gt_launch *launch)
{
    struct gt_generation *newer = &launches->generations[0];
    if (GT_ITEM_COUNT(&newer->launches, struct gt_launch) == GENERATION_SIZE)
        age(launches);
    uint32_t index = gt_string_set_add(&newer->ids, &launch->id, sizeof(launch->id), NULL);
    if (index == GT_NO_ID || !gt_bytes_cover(&newer->launches, (index + 1) * sizeof(*launch))) {
        launches->failed = true;
        launches->done(launches->context, launch);
        return;
    }
    struct gt_launch *place = &GT_ITEMS(&newer->launches, struct gt_launch)[index];
    if (place->id)
        launches->done(launches->context, place);
    *place = *launch;
}

static inline void vacate(struct gt_launches *launches, struct gt_launch *slot)
{
    if (!slot->id)
        return;
    uint32_t awaited = slot->has_work ? GT_LAUNCHES_GRAPH : GT_LAUNCHES;
    if (slot->call->flags & awaited && !slot->captured)
        set_aside(launches, slot);
    else
        launches->done(launches->context, slot);
    slot->id = 0;
}

/* The ring is larger than the nearer caches, and a slot longer than one of their lines. */
[[gnu::always_inline]] static inline void fetch_ahead(const struct gt_launch *ring, uint64_t id)
{
    const struct gt_launch *slot = &ring[(id + FETCH_AHEAD) % RING_SIZE];
    __builtin_prefetch(slot);
    __builtin_prefetch(&slot->gpu);
}

struct gt_launch *gt_launches_add(struct gt_launches *launches, uint64_t id)
{
    if (!launches->ring.size &&
        !gt_bytes_zeroed(&launches->ring, RING_SIZE * sizeof(struct gt_launch))) {
        launches->failed = true;
        return NULL;
    }
    struct gt_launch *ring = GT_ITEMS(&launches->ring, struct gt_launch);
    /* Ids skip calls that are not traced. Clearing their slots too retires calls in the order that
     * they came, so that neighbours share the cache miss on their scope. */
    if (id - launches->last_id <= MAX_SKIP)
        for (uint64_t skipped = launches->last_id + 1; skipped < id; skipped++) {
            fetch_ahead(ring, skipped);
            if (ring[skipped % RING_SIZE].id < skipped)
                vacate(launches, &ring[skipped % RING_SIZE]);
        }
    launches->last_id = id;
    fetch_ahead(ring, id);
    __builtin_prefetch(ring[(id + FETCH_AHEAD / 4) % RING_SIZE].scope);
    vacate(launches, &ring[id % RING_SIZE]);
    return &ring[id % RING_SIZE];
}

void gt_launches_finish(struct gt_launches *launches)
{
    age(launches);
    age(launches);
    finish_all(launches, &launches->ring);
}
