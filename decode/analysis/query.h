/* What a user asked of a job: which events, and how to name them. */
#pragma once

#include "decode/analysis/model.h"
#include "decode/filter.h"

enum gt_naming {
    GT_NAMES_FULL,
    GT_NAMES_SHORT,
    GT_NAMES_MANGLED
};

/* Whether traits have their launch shapes. */
enum gt_shapes {
    GT_SHAPES_WHILE_FEW,
    GT_SHAPES_ALWAYS,
    GT_SHAPES_ONLY_FEW_BLOCKS,
    GT_SHAPES_NEVER
};

/* Zero selects everything. Of the three pattern lists, only `name_patterns` is used. */
struct gt_query {
    struct gt_filter filter;
    unsigned named_classes;  /* those that the filter's kinds and names apply to */
    struct gt_bytes devices; /* uint64_t; like streams, they do not apply to calls and ranges */
    struct gt_filter ranges; /* only what happens, or is launched, inside these */
    struct gt_filter communication, steps; /* when empty, built-in patterns apply */
    enum gt_naming naming;
    enum gt_shapes shapes;
    bool keep_counters;       /* in range names */
    bool never_merges_ranges; /* however many names they have */
};

static inline bool gt_query_overlaps(const struct gt_query *query, uint64_t start, uint64_t end)
{
    const struct gt_filter *filter = &query->filter;
    return !filter->has_window || (start <= filter->window.last && end >= filter->window.first);
}

/* The part of an event that lies in the window, which it must overlap. */
static inline struct gt_time_range gt_query_clip(const struct gt_query *query,
                                                 const struct gt_event *event)
{
    const struct gt_filter *filter = &query->filter;
    if (!filter->has_window)
        return (struct gt_time_range){event->start, event->end};
    return (struct gt_time_range){GT_MAX(event->start, filter->window.first),
                                  GT_MIN(event->end, filter->window.last)};
}

static inline void gt_query_free(struct gt_query *query)
{
    gt_filter_free(&query->filter);
    gt_filter_free(&query->ranges);
    gt_filter_free(&query->communication);
    gt_filter_free(&query->steps);
    gt_bytes_free(&query->devices);
}
