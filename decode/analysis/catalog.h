/* A job's labels and traits. They never move, so threads read them freely. */
#pragma once

#include <pthread.h>

#include "decode/analysis/query.h"

/* What is left of range names. */
enum gt_range_names {
    GT_RANGES_WITH_NAMES,
    GT_RANGES_WITHOUT_NUMBERS,
    GT_RANGES_WITHOUT_NAMES, /* but for steps and backward passes */
};

struct gt_catalog {
    const struct gt_query *query;
    enum gt_range_names range_names; /* variety.c sets these two */
    bool without_shapes;
    pthread_mutex_t lock; /* held round every call below */
    struct gt_string_set label_ids, trait_ids, meaning_ids;
    struct gt_bytes labels, traits; /* pointers */
    struct gt_bytes meanings;       /* struct gt_meaning */
    struct gt_bytes key, full, shown;
};

struct gt_meaning {
    const struct gt_label *label; /* NULL when memory ran out */
    uint32_t flags;               /* GT_PASSES tells of the name test alone */
};

/* These return NULL when memory runs out. */
const struct gt_label *gt_catalog_label(struct gt_catalog *catalog, struct gt_view text);
const struct gt_trait *gt_catalog_trait(struct gt_catalog *catalog, const struct gt_trait *wanted);
/* The label and flags that go with a name as it was recorded. */
struct gt_meaning gt_catalog_meaning(struct gt_catalog *catalog, enum gt_class class,
                                     const char *given, bool has_ended);
void gt_catalog_free(struct gt_catalog *catalog);

/* An order that is the same in every run. Either may be NULL. */
int gt_trait_compare(const struct gt_trait *a, const struct gt_trait *b);
