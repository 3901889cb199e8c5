/* Orders records by time, in bounded memory: an external merge sort. */
#pragma once

#include "tools/import/bundle.h"

struct gt_sorter {
    size_t budget;   /* the bytes of records and text to hold before they go to disk */
    bool by_process; /* and by time within each; not to be changed once there are records */
    struct gt_bundle held;
    struct gt_bytes keys; /* one for each held record */
    struct gt_bytes runs; /* sorted files, oldest first */
};

/* It may change `record`. */
typedef void gt_record_visitor(void *context, struct gt_imported *record,
                               struct gt_imported_text text);

void gt_sorter_add(struct gt_sorter *sorter, const struct gt_imported *record,
                   struct gt_imported_text text);
/* Visits every record, and leaves the sorter empty. Of records that start together the longest
 * comes first, as a range does before what it holds. Equal ones keep their order. */
void gt_sorter_drain(struct gt_sorter *sorter, gt_record_visitor *visit, void *context);
void gt_sorter_free(struct gt_sorter *sorter);
