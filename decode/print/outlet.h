/* Gathers lines, and writes them in the way that suits the destination. */
#pragma once

#include "writer/base/bytes.h"

struct gt_outlet {
    struct gt_bytes pending; /* append here */
    int descriptor;
    int error; /* the first errno; nothing is written after it */

    uint8_t *page; /* a huge page that is lent to a pipe piece by piece, or NULL */
    size_t page_used;
    bool lends;
};

/* Small enough to stay in the processor's cache between being filled and being written. */
#define GT_OUTLET_WRITE_SIZE GT_KIB(128)

void gt_outlet_start(struct gt_outlet *outlet, int descriptor);
void gt_outlet_write(struct gt_outlet *outlet);
void gt_outlet_free(struct gt_outlet *outlet);

static inline void gt_outlet_write_if_full(struct gt_outlet *outlet)
{
    if (outlet->pending.size >= GT_OUTLET_WRITE_SIZE)
        gt_outlet_write(outlet);
}
