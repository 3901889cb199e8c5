#include "decode/analysis/keyed.h"

void *gt_keyed_search(struct gt_keyed *keyed, uint64_t key, size_t size)
{
    uint32_t id = gt_string_set_add(&keyed->keys, &key, sizeof(key), NULL);
    bool fine = id != GT_NO_ID && gt_bytes_cover(&keyed->items, (id + 1) * size);
    keyed->last_key = key;
    keyed->last = fine ? keyed->items.data + id * size : NULL;
    return keyed->last;
}

void gt_keyed_free(struct gt_keyed *keyed)
{
    gt_string_set_free(&keyed->keys);
    gt_bytes_free(&keyed->items);
    *keyed = (struct gt_keyed){0};
}
