/* Peak memory, and what was never freed, from allocation records. */
#pragma once

#include "decode/analysis/replay.h"

/* One kind of memory on one device of one process. */
struct gt_memory_use {
    size_t process;
    uint32_t device;
    const struct gt_label *kind;
    uint64_t allocations, frees, allocated_bytes; /* within the window */
    uint64_t peak_bytes, peak_time;
    uint64_t held_blocks, held_bytes; /* at the end */
};

struct gt_held_block {
    size_t process;
    struct gt_event allocation;
};

struct gt_memory {
    struct gt_bytes uses; /* struct gt_memory_use, by process and first use */
    struct gt_bytes held; /* struct gt_held_block, the largest first */
};

/* `memory` is zeroed. */
bool gt_find_memory(struct gt_job *job, struct gt_memory *memory);
void gt_memory_free(struct gt_memory *memory);
