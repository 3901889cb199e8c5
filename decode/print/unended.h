/* Makes a `range_open` print as the `range` that it stands for, with an end of 0. */
#pragma once

#include "decode/reader.h"

/* Zero is the empty state. */
struct gt_unended_layouts {
    uint64_t generation;
    struct gt_unended_layout *by_number[GT_MAX_LAYOUTS];
};

/* Valid until the reader's next segment. NULL when memory runs out. */
const struct gt_layout *gt_unended_layout(struct gt_unended_layouts *layouts,
                                          const struct gt_reader *reader,
                                          const struct gt_group *group);
void gt_unended_layouts_free(struct gt_unended_layouts *layouts);
