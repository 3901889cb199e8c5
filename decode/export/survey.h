/* A first pass over a job, for what an export must know before it writes. */
#pragma once

#include "decode/analysis/keyed.h"
#include "decode/analysis/loader.h"
#include "decode/export/export.h"
#include "decode/fields.h"
#include "decode/library/tables.h"
#include "decode/open_ranges.h"

enum gt_portion {
    GT_PORTION_RANGES = 1,
    GT_PORTION_REST = 2,
};

/* A chunk, or a portion of one: a range is written when it ends, and should not bring all of its
 * chunk into memory when it starts. */
struct gt_stop {
    struct gt_time_range time;
    struct gt_place *place;
    unsigned portions;
    bool allocates;
};

/* A device's properties, under Kineto's names and ours. Its warps stand for its threads. */
extern const struct gt_device_property {
    const char *key, *field;
} gt_device_properties[11];

struct gt_described {
    uint64_t id;
    const struct gt_label *name;
    uint64_t properties[GT_COUNT(gt_device_properties)];
};

struct gt_survey {
    struct gt_process *process;
    struct gt_time_range time;        /* with the starts of ranges that never ended */
    struct gt_time_range window;      /* the filter's, on this process's clock */
    struct gt_bytes stops;            /* struct gt_stop, by their first time */
    struct gt_keyed threads, devices; /* struct gt_described */
    struct gt_keyed system_threads;   /* the same, under the kernel's names for them */
    struct gt_keyed contexts;         /* uint64_t: the device */
    struct gt_string_set unended;     /* thread, start and chunk of each `range_open` that stands */
    /* What the query's ranges hold: */
    struct gt_keyed stretches; /* by thread, a struct gt_bytes of sorted struct gt_time_range */
    struct gt_keyed launches;  /* correlation ids, a bit each */
};

/* One per process. `tables` may be NULL. NULL when the export has failed. */
struct gt_survey *gt_survey_job(struct gt_export *export, struct gt_table_set *tables);
void gt_surveys_free(struct gt_survey *surveys, size_t count);

/* The item for `key` in a table of items of `size` bytes, or NULL. */
const void *gt_survey_find(const struct gt_keyed *keyed, uint64_t key, size_t size);
/* Whether a record belongs to one of the query's ranges. */
bool gt_survey_holds_launch(const struct gt_survey *survey, uint64_t correlation_id);
bool gt_survey_holds_moment(const struct gt_survey *survey, uint64_t thread, uint64_t time);

/* A chunk with nothing unpacked, or NULL if it is damaged or the export has failed. */
struct gt_block *gt_open_place(struct gt_export *export, struct gt_loader *loader,
                               const struct gt_process *process, struct gt_place *place);

static inline bool gt_layout_is_allocation(const struct gt_layout *layout)
{
    return !strcmp(layout->name, "memory2");
}
