/* The records that still hold when a new part begins, so that it can stand alone: descriptions,
 * and ranges that are open. Single-threaded. */
#pragma once

#include <sys/queue.h>

#include "writer/format/encoder.h"

enum {
    GT_STANDING_KINDS = 32
};

struct gt_standing {
    struct gt_shelf {
        const struct gt_source *source;
        const struct gt_layout *layout;
        TAILQ_HEAD(, gt_standing_record) records; /* oldest first */
        size_t bytes;
    } shelves[GT_STANDING_KINDS];
    void *open_ranges; /* a search tree of those records that are such */
    uint64_t latest_open_start;
};

/* Call before the batch is encoded. `standing` starts zeroed. */
void gt_standing_update(struct gt_standing *standing, const struct gt_batch *batch);
void gt_standing_repeat(const struct gt_standing *standing, struct gt_encoder *encoder);
void gt_standing_clear(struct gt_standing *standing);
