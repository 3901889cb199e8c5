/* Built without the thread sanitizer, which cannot see ck's fences; ring.h tells it instead. */
#include "writer/ring.h"

#include <ck_ring.h>
#include <stdlib.h>

struct gt_ring {
    ck_ring_t ring;
    ck_ring_buffer_t slots[];
};

struct gt_ring *gt_ring_create(unsigned capacity)
{
    struct gt_ring *ring = calloc(1, sizeof(*ring) + capacity * sizeof(ring->slots[0]));
    if (ring)
        ck_ring_init(&ring->ring, capacity);
    return ring;
}

void gt_ring_destroy(struct gt_ring *ring)
{
    free(ring);
}

bool gt_ring_enqueue(struct gt_ring *ring, void *item)
{
    return ck_ring_enqueue_mpmc(&ring->ring, ring->slots, item);
}

void *gt_ring_dequeue(struct gt_ring *ring)
{
    void *item;
    return ck_ring_dequeue_mpmc(&ring->ring, ring->slots, (void *)&item) ? item : NULL;
}

unsigned gt_ring_size(const struct gt_ring *ring)
{
    return ck_ring_size(&ring->ring);
}
