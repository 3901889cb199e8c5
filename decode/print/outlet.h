/* Gathers lines, and writes them in pieces of the size that suits the destination. */
#pragma once

#include "writer/base/bytes.h"

struct gt_outlet {
    struct gt_bytes pending; /* append here */
    size_t write_size;
    int descriptor;
    int error; /* the first errno; nothing is written after it */
};

void gt_outlet_start(struct gt_outlet *outlet, int descriptor);
void gt_outlet_write(struct gt_outlet *outlet);
void gt_outlet_free(struct gt_outlet *outlet);

static inline void gt_outlet_write_if_full(struct gt_outlet *outlet)
{
    if (outlet->pending.size >= outlet->write_size)
        gt_outlet_write(outlet);
}
