/* Makes a buffer stand alone, while the pointers in its records are still valid. */
#pragma once

#include "writer/pool.h"

struct gt_walk {
    uint64_t records;
    size_t readable; /* bytes, up to the first record whose size is unknown */
    bool out_of_memory;
};

/* Copies each string and blob into `buffer->strings`, puts its id + 1 in place of the pointer,
 * and frees the blocks that are ours to free. */
struct gt_walk gt_capture_pointers(struct gt_buffer *buffer);
