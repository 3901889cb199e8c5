/* A weighed tree as rows, the heaviest first. False means that memory ran out. */
#pragma once

#include "decode/profile/tree.h"

struct gt_hotspot {
    uint32_t frame;
    uint32_t detail;        /* the frame that makes up the most of `weight`, or GT_NO_ID */
    uint64_t count, weight; /* its own */
    uint64_t detail_weight;
    uint64_t with_callees;
};

/* Of launches: by the user's line, with the GPU work as the detail. */
bool gt_list_callers(const struct gt_tree *tree, struct gt_bytes *rows);
/* The reverse: by GPU work, with the user's line as the detail. */
bool gt_list_launched(const struct gt_tree *tree, struct gt_bytes *rows);
/* Of samples: by function, with the line or address as the detail. Only these have
 * `with_callees`. */
bool gt_list_functions(const struct gt_tree *tree, struct gt_bytes *rows);
