/* The buffers that sources fill. All calls are thread-safe and take no lock. Buffers are never
 * freed: a source may write to one at any time, even while the process exits. */
#pragma once

#include <stdatomic.h>

#include "writer/base/strings.h"
#include "writer/format/layout.h"
#include "writer/ring.h"

enum {
    GT_MAX_BUFFERS = 8191
};

struct gt_buffer {
    uint8_t *data; /* page-aligned, and all zero when lent */
    size_t capacity;

    /* Set by the source before it submits the buffer. */
    const struct gt_source *source;
    size_t used;
    struct gt_string_list strings; /* what the records' pointer fields name, as id + 1 */

    atomic_bool lent;
    bool is_copy;      /* made by gt_pool_compact */
    bool is_rationed;  /* lent by gt_writer_lend_rationed */
    bool is_essential; /* later records need it, so the memory cap does not drop it */
};

struct gt_pool {
    size_t buffer_size;
    struct gt_ring *free;
    atomic_uint count;
    struct gt_buffer *_Atomic by_address[2 * (GT_MAX_BUFFERS + 1)];
};

/* `pool` is zeroed. */
bool gt_pool_init(struct gt_pool *pool, size_t buffer_size);
/* Adds a free buffer whose pages are already touched. */
bool gt_pool_grow(struct gt_pool *pool);
/* NULL when none is free. Makes no allocation or system call. */
struct gt_buffer *gt_pool_lend(struct gt_pool *pool);
/* Takes back the lent buffer that starts at `data`. NULL if there is none. */
struct gt_buffer *gt_pool_take_back(struct gt_pool *pool, const uint8_t *data);
/* Moves the content of a buffer that was taken back to a block of just its size, and recycles it.
 * Returns the copy, or without memory the buffer itself. */
struct gt_buffer *gt_pool_compact(struct gt_pool *pool, struct gt_buffer *buffer);
/* Zeroes a buffer that was taken back and makes it free. A copy is freed. */
void gt_pool_recycle(struct gt_pool *pool, struct gt_buffer *buffer);
