/* Memory that is freed all at once. These functions die when it runs out. */
#pragma once

#include "writer/base/bytes.h"

/* Zero is the empty state. */
struct gt_heap {
    struct gt_bytes blocks;
};

void *gt_heap_zeroed(struct gt_heap *heap, size_t count, size_t size);
void *gt_heap_copy(struct gt_heap *heap, const void *data, size_t size); /* with a NUL after it */
const char *gt_heap_printf(struct gt_heap *heap, const char *format, ...) GT_PRINTF(2);
void gt_heap_free(struct gt_heap *heap);
