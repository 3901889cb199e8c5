/* A lock-free queue of pointers, for any number of producers and consumers. */
#pragma once

#include "writer/base/thread.h"

struct gt_ring;

/* Holds fewer than `capacity` items, which must be a power of two. */
struct gt_ring *gt_ring_create(unsigned capacity);
void gt_ring_destroy(struct gt_ring *ring);
unsigned gt_ring_size(const struct gt_ring *ring);
bool gt_ring_enqueue(struct gt_ring *ring, void *item);
void *gt_ring_dequeue(struct gt_ring *ring);

static inline bool gt_ring_push(struct gt_ring *ring, void *item)
{
    GT_TSAN_RELEASE(item);
    return gt_ring_enqueue(ring, item);
}

/* NULL when empty. */
static inline void *gt_ring_pop(struct gt_ring *ring)
{
    void *item = gt_ring_dequeue(ring);
    GT_TSAN_ACQUIRE(item);
    return item;
}
