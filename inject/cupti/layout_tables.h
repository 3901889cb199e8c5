/* CUPTI's record layouts, release by release. tools/generate_layouts.py writes the tables. */
#pragma once

#include "writer/format/layout.h"

enum {
    GT_CUPTI_MAX_KINDS = 128
};

struct gt_cupti_release {
    uint32_t api_version;
    const char *name;                       /* of the CUDA release, such as "12.8" */
    const struct gt_layout *const *layouts; /* by kind; NULL where there is no table */
    uint32_t kind_count;
};

/* Oldest first. */
extern const struct gt_cupti_release gt_cupti_releases[];
extern const size_t gt_cupti_release_count;
/* The name of every kind of the newest release, with a table or not. */
extern const struct gt_words gt_cupti_kind_names;
