/* State kept per device or thread. */
#pragma once

#include "writer/base/strings.h"

/* Zero is the empty state. */
struct gt_keyed {
    struct gt_string_set keys;
    struct gt_bytes items;
    uint64_t last_key;
    void *last;
};

void *gt_keyed_search(struct gt_keyed *keyed, uint64_t key, size_t size);
void gt_keyed_free(struct gt_keyed *keyed);

/* The item for `key`, zeroed if new, valid until the next call. NULL when memory runs out. */
static inline void *gt_keyed_item(struct gt_keyed *keyed, uint64_t key, size_t size)
{
    return keyed->last && keyed->last_key == key ? keyed->last : gt_keyed_search(keyed, key, size);
}
