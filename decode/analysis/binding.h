/* Ties a layout's fields to the model, by their names. */
#pragma once

#include "decode/analysis/catalog.h"

enum gt_slot {
    /* These make up a trait. */
    GT_SLOT_NAME,
    GT_SLOT_DOMAIN,
    GT_SLOT_VARIANT, /* a copy's direction, a range's style, a memory operation */
    GT_SLOT_SOURCE,
    GT_SLOT_DESTINATION,
    GT_SLOT_DEVICE,
    GT_SLOT_STREAM,
    GT_SLOT_THREAD,
    GT_SLOT_GRAPH,
    GT_SLOT_GRID,
    GT_SLOT_BLOCK = GT_SLOT_GRID + 3,
    GT_SLOT_REGISTERS = GT_SLOT_BLOCK + 3,
    GT_SLOT_STATIC_SHARED,
    GT_SLOT_DYNAMIC_SHARED,
    GT_SLOT_RESULT,
    GT_SLOT_MULTIPROCESSORS,
    GT_TRAIT_SLOTS,
    /* These belong to each event. */
    GT_SLOT_START = GT_TRAIT_SLOTS,
    GT_SLOT_END,
    GT_SLOT_ID,
    GT_SLOT_AMOUNT,
    GT_SLOT_COUNT,
};

struct gt_binding {
    const struct gt_layout *layout;
    enum gt_class class; /* GT_CLASS_COUNT if the model has no place for it */
    const struct gt_field *fields[GT_SLOT_COUNT]; /* NULL where the layout lacks one */
};

/* Leaves out what the catalog does not keep of launch shapes. */
void gt_bind(struct gt_binding *binding, const struct gt_layout *layout,
             const struct gt_catalog *catalog);
/* Takes the catalog's lock. NULL when memory runs out. */
const struct gt_trait *gt_binding_trait(const struct gt_binding *binding, const uint8_t *record,
                                        const struct gt_names *names, struct gt_catalog *catalog,
                                        struct gt_bytes *scratch);
