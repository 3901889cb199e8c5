/* Finds which of many address ranges holds an address. */
#pragma once

#include "writer/base/bytes.h"

/* Each item of a list starts with one of these. */
struct gt_extent {
    uint64_t start, end;
    uint32_t merit; /* of two that start together, the higher wins */
};

void gt_extents_sort(struct gt_bytes *list, size_t item_size);
/* NULL unless the last item that starts by `address` holds it: a neighbour is never the answer. */
void *gt_extents_find(const struct gt_bytes *list, size_t item_size, uint64_t address);
