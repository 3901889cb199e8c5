/* Which rows of a process's chunks belong in an export. */
#pragma once

#include "decode/export/survey.h"

/* Set the first three members and zero the rest. */
struct gt_choice {
    struct gt_export *export;
    const struct gt_survey *survey;
    bool keeps_earlier_allocations; /* than the window, which a running total needs */

    struct gt_loader loader;
    struct gt_place *place;
    struct gt_filter timeless;
    struct gt_selection selection;
    struct gt_bytes chosen;
};

/* NULL if the chunk is damaged or the export has failed. */
struct gt_block *gt_choice_open(struct gt_choice *choice, struct gt_place *place);
/* Unpacks a group of the open block, and gives a byte per row that is nonzero if it is chosen,
 * valid until the next call. NULL if none is. */
const uint8_t *gt_choice_rows(struct gt_choice *choice, struct gt_group *group);
void gt_choice_free(struct gt_choice *choice);
