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

/* Each has all the kinds of those before it. */
enum gt_preset {
    GT_PRESET_MINIMAL,
    GT_PRESET_DEFAULT,
    GT_PRESET_ALL,
    GT_PRESET_NONE
};

struct gt_cupti_kind_rule {
    uint8_t preset;    /* the smallest that has the kind */
    uint8_t needs[2];  /* kinds, or 0 */
    uint8_t yields_to; /* a kind that cannot run beside it, or 0 */
    bool is_indirect;  /* CUPTI refuses to enable it, but records it with what it needs */
};

/* Oldest first. */
extern const struct gt_cupti_release gt_cupti_releases[];
extern const size_t gt_cupti_release_count;
/* The name of every kind of the newest release, with a table or not. */
extern const struct gt_words gt_cupti_kind_names;
/* By kind, for those that have a name. */
extern const struct gt_cupti_kind_rule gt_cupti_kind_rules[];
