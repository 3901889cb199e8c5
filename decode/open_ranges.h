/* Finds the ranges that never ended. Capture writes a `range_open` for a range that is open at a
 * flush, and a later `range` with the same `thread_id` and `start` supersedes it. So does a
 * `range_open` in a later block, as each part of a rotated set repeats them. */
#pragma once

#include <sys/queue.h>

#include "writer/format/block.h"

/* Set the first three members and zero the rest. */
struct gt_open_ranges {
    /* Appends what `report` will need of an unpacked `range_open` row, as strings do not outlive
     * their segment. A row for which it appends nothing is forgotten. */
    void (*save)(void *context, const struct gt_group *group, size_t row, struct gt_bytes *out);
    /* Gets each range that was never superseded, oldest first. `saved` is 8-byte aligned. */
    void (*report)(void *context, struct gt_view saved);
    void *context;

    void *tree;
    TAILQ_HEAD(, gt_open_range) by_age;
    uint64_t serial;
    size_t kept_bytes;
    struct gt_bytes scratch;
};

/* True for `range` and `range_open`. */
bool gt_layout_is_range(const struct gt_layout *layout);
bool gt_layout_is_range_open(const struct gt_layout *layout);

/* Call for every block, in order. Once 32 MiB are kept, the oldest are reported early. False if
 * the block is malformed or memory runs out. */
bool gt_open_ranges_read(struct gt_open_ranges *ranges, struct gt_block *block);
/* Reports what is left, and frees it. */
void gt_open_ranges_finish(struct gt_open_ranges *ranges);
