/* Which records a user asked for. */
#pragma once

#include "decode/reader.h"

/* A record must pass each test that is set, by matching any one of that test's values. */
struct gt_filter {
    struct gt_string_list kinds;
    struct gt_string_list name_patterns;
    struct gt_bytes streams; /* uint64_t */
    bool has_window;
    struct gt_time_range window; /* a record passes if it overlaps this; open ranges never end */
};

/* `pattern` matches any part of a name, mangled or not, in any case; * and ? are wildcards. */
bool gt_filter_add_name(struct gt_filter *filter, const char *pattern);
void gt_filter_free(struct gt_filter *filter);

static inline bool gt_has_patterns(const struct gt_filter *filter)
{
    return gt_string_list_count(&filter->name_patterns);
}

/* These two are false if the filter lists none. */
bool gt_matches_patterns(const struct gt_filter *filter, const char *name);
bool gt_matches_kinds(const struct gt_filter *filter, const struct gt_layout *layout);
/* Whether the filter lists this very kind. */
bool gt_filter_names_kind(const struct gt_filter *filter, const char *kind);
/* Sets `found` for each of the filter's kinds that means this layout. */
void gt_filter_find_kinds(const struct gt_filter *filter, const struct gt_layout *layout,
                          bool *found);
/* False if no record of this layout can pass. Clock notes pass only when their kind is named. */
bool gt_filter_admits_layout(const struct gt_filter *filter, const struct gt_layout *layout);

/* A filter at work on one reader. */
struct gt_selection {
    const struct gt_filter *filter;
    struct gt_reader *reader;
    uint64_t generation;
    struct gt_bytes by_template, by_string; /* cached verdicts */
    struct gt_bytes passed;
};

/* Also has the reader skip what lies outside the window. */
void gt_selection_start(struct gt_selection *selection, const struct gt_filter *filter,
                        struct gt_reader *reader);
void gt_selection_free(struct gt_selection *selection);
/* A byte per row of an admitted group, nonzero if it passes, valid until the next call. It unpacks
 * only the columns that it needs. NULL if the block is malformed or memory runs out. */
const uint8_t *gt_selection_rows(struct gt_selection *selection, struct gt_group *group);
