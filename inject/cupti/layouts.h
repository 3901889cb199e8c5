/* Chooses the layouts for the libcupti that was loaded. */
#pragma once

#include "inject/cupti/api.h"
#include "inject/cupti/layout_tables.h"

struct gt_cupti_layouts {
    struct gt_source source;
    const struct gt_cupti_release *release; /* the newest that is not newer than the library */
    const struct gt_layout *by_kind[GT_CUPTI_MAX_KINDS];
    struct gt_bytes blocks; /* pointers to everything allocated for the layouts */
};

/* NULL if the version is older than every table. */
const struct gt_cupti_release *gt_cupti_release_for(uint32_t version);
/* The size of a kind's records according to the library's own walker, or 0 if it rejects them. */
unsigned gt_cupti_probe_size(const struct gt_cupti *cupti, uint32_t kind);

/* Fits the release's tables to the sizes that the library really uses, and adds its API names.
 * Unknown trailing bytes, and unknown kinds, are kept as bytes. `layouts` is zeroed, and the
 * version has a release. False when memory runs out. */
bool gt_cupti_layouts_build(struct gt_cupti_layouts *layouts, const struct gt_cupti *cupti);
/* The names of the driver's or the runtime's calls, by id. */
const struct gt_words *gt_cupti_calls_of(const struct gt_cupti_layouts *layouts, int kind);
