/* All that a reader takes from a source. Nothing is written until the whole source has been read,
 * so its parts may come in any order, and a bad one leaves no output. */
#pragma once

#include "tools/import/input.h"
#include "tools/import/sorter.h"
#include "writer/base/units.h"

/* Longer than any profile. */
#define GT_DAY (86400 * (int64_t)GT_SECOND)

enum {
    GT_LABEL_BYTES = 128,
    GT_MAX_LEFT_OUT_KINDS = 64,
};

/* Numbers are -1, and labels empty, where the source does not tell. */
struct gt_source_process {
    int64_t pid, rank;
    char program[GT_LABEL_BYTES], host[GT_LABEL_BYTES];
    char clock[GT_LABEL_BYTES]; /* equal for processes that are known to share one */
    bool active;                /* it has more than descriptions, and so gets a file */
};

struct gt_left_out {
    char what[GT_LABEL_BYTES];
    uint64_t count;
};

struct gt_collection {
    struct gt_input *input;
    const char *format;
    int64_t epoch;            /* added to every time */
    int64_t earliest, latest; /* of the known starts */
    uint64_t record_count;
    int64_t world_size;
    struct gt_sorter sorter;
    struct gt_string_set process_keys;
    struct gt_bytes processes; /* struct gt_source_process */
    uint32_t active_count;
    struct gt_left_out left_out[GT_MAX_LEFT_OUT_KINDS];
    unsigned left_out_count;
};

void gt_collection_start(struct gt_collection *collection, struct gt_input *input,
                         size_t sort_budget);
void gt_collection_free(struct gt_collection *collection);

/* The index of the process that the source calls `key`, which is added if it is new. */
uint32_t gt_collection_process(struct gt_collection *collection, struct gt_view key, int64_t pid);
/* `record->process_id` is such an index, or GT_UNKNOWN_PROCESS. */
void gt_collection_add(struct gt_collection *collection, struct gt_imported *record,
                       struct gt_imported_text text);
void gt_collection_activate(struct gt_collection *collection, uint32_t process);
void gt_collection_leave_out(struct gt_collection *collection, const char *what, uint64_t count);
/* A start of 0 means "unknown" in a trace. So if the source counts from its own beginning, and has
 * a record there, this moves all times by whole seconds. Returns how many. */
int64_t gt_collection_move_off_zero(struct gt_collection *collection);
void gt_set_label(char label[GT_LABEL_BYTES], struct gt_view text);

static inline uint32_t gt_process_count(const struct gt_collection *collection)
{
    return (uint32_t)GT_ITEM_COUNT(&collection->processes, struct gt_source_process);
}

static inline struct gt_source_process *gt_process_at(const struct gt_collection *collection,
                                                      uint32_t index)
{
    return &GT_ITEMS(&collection->processes, struct gt_source_process)[index];
}
