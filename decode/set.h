/* Joins the parts of a rotated set into one trace. Its metadata is that of its oldest part. */
#pragma once

#include "decode/trace.h"

struct gt_set {
    struct gt_chain parts;
    uint64_t deleted;       /* parts that came before the oldest */
    uint64_t missing;       /* parts after it that are absent or no traces */
    struct gt_trace newest; /* the last part by itself, as only it can grow */

    /* What the parts before the newest add up to. */
    struct gt_index settled; /* without its segments, which are the trace's first ones */
    size_t settled_segments;
    uint64_t settled_damage;
    uint64_t next_number;
};

/* `path` is the name that the parts share. */
bool gt_set_open(struct gt_trace *trace, const char *path, struct gt_error *error);
/* Takes in what has been written since. While `writer_runs`, it waits for each part to be closed
 * before it moves on to the next. */
bool gt_set_catch_up(struct gt_trace *trace, bool writer_runs, struct gt_error *error);
/* Accepts NULL. */
void gt_set_free(struct gt_set *set);
