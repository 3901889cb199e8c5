#include "tools/diff/heap.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/cli.h"

static void *adopt(struct gt_heap *heap, void *block)
{
    gt_bytes_put(&heap->blocks, &block, sizeof(block));
    gt_check_memory(block && !heap->blocks.failed);
    return block;
}

void *gt_heap_zeroed(struct gt_heap *heap, size_t count, size_t size)
{
    return adopt(heap, calloc(count + 1, size));
}

void *gt_heap_copy(struct gt_heap *heap, const void *data, size_t size)
{
    void *copy = gt_heap_zeroed(heap, size, 1);
    return size ? memcpy(copy, data, size) : copy;
}

const char *gt_heap_printf(struct gt_heap *heap, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    gt_check_memory(vasprintf(&text, format, arguments) >= 0);
    va_end(arguments);
    return adopt(heap, text);
}

void gt_heap_free(struct gt_heap *heap)
{
    for (size_t i = 0; i < GT_ITEM_COUNT(&heap->blocks, void *); i++)
        free(GT_ITEMS(&heap->blocks, void *)[i]);
    gt_bytes_free(&heap->blocks);
}
