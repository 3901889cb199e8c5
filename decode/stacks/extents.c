#include "decode/stacks/extents.h"

#include <stdlib.h>

#include "decode/numbers.h"

static int compare(const void *left, const void *right)
{
    const struct gt_extent *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return gt_order(a->merit, b->merit);
}

void gt_extents_sort(struct gt_bytes *list, size_t item_size)
{
    if (list->size)
        qsort(list->data, list->size / item_size, item_size, compare);
}

static struct gt_extent *item_at(const struct gt_bytes *list, size_t item_size, size_t index)
{
    return (void *)(list->data + index * item_size);
}

void *gt_extents_find(const struct gt_bytes *list, size_t item_size, uint64_t address)
{
    size_t low = 0;
    for (size_t high = list->size / item_size; low < high;) {
        size_t middle = (low + high) / 2;
        if (item_at(list, item_size, middle)->start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    struct gt_extent *found = low ? item_at(list, item_size, low - 1) : NULL;
    return found && address < found->end ? found : NULL;
}
