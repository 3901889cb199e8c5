/* How records appear on a timeline. Those that differ only in times, id and size share a look. */
#pragma once

#include "decode/names.h"

/* Spans with the same times are drawn in this order, outermost first. */
enum gt_figure {
    GT_FIGURE_RANGE,
    GT_FIGURE_RUNTIME,
    GT_FIGURE_DRIVER,
    GT_FIGURE_MARK,
    GT_FIGURE_KERNEL,
    GT_FIGURE_GRAPH,
    GT_FIGURE_COPY,
    GT_FIGURE_MEMSET,
    GT_FIGURE_WAIT,
    GT_FIGURE_OTHER, /* any other kind that has a start and an end */
    GT_FIGURE_SAMPLE,
    GT_FIGURE_ALLOCATION,
    GT_FIGURE_POWER,
    GT_FIGURE_NONE,
};

enum gt_detail {
    GT_DETAIL_NAME,
    GT_DETAIL_DOMAIN,
    GT_DETAIL_STACK,
    GT_DETAIL_VARIANT, /* a style, direction, operation or type */
    GT_DETAIL_SOURCE_KIND,
    GT_DETAIL_MEMORY_KIND,
    GT_DETAIL_THREAD,
    GT_DETAIL_DEVICE,
    GT_DETAIL_CONTEXT,
    GT_DETAIL_STREAM,
    GT_DETAIL_GRAPH,
    GT_DETAIL_GRAPH_NODE,
    GT_DETAIL_GRID,
    GT_DETAIL_BLOCK = GT_DETAIL_GRID + 3,
    GT_DETAIL_REGISTERS = GT_DETAIL_BLOCK + 3,
    GT_DETAIL_SHARED, /* in a look, static and dynamic together */
    GT_DETAIL_DYNAMIC_SHARED,
    GT_DETAIL_RESULT,
    GT_DETAIL_FROM_DEVICE,
    GT_DETAIL_FROM_CONTEXT,
    GT_DETAIL_TO_DEVICE,
    GT_DETAIL_TO_CONTEXT,
    /* Each span has its own of these two. */
    GT_DETAIL_ID,     /* the correlation id, or an allocation's address */
    GT_DETAIL_AMOUNT, /* bytes, milliwatts, a counter's value, or the event that is waited for */
    GT_DETAIL_COUNT,
};

struct gt_sketch {
    const struct gt_layout *layout;
    enum gt_figure figure;
    const struct gt_field *fields[GT_DETAIL_COUNT]; /* NULL where the layout lacks one */
};

struct gt_look {
    enum gt_figure figure;
    uint32_t present; /* a bit per detail */
    uint64_t details[GT_DETAIL_COUNT];
    struct gt_view kind, title;
    struct gt_view symbol; /* a kernel's mangled name; `data` is NULL if the title is that */
    struct gt_view domain; /* `data` is NULL for none */
    struct gt_view stack;  /* likewise */
    bool launches, frees;
    bool floats; /* a range that need not nest */

    /* For whoever draws it. */
    struct gt_track *track;
    struct gt_bytes rendered;
    uint64_t rendered_in;

    struct gt_look *next;
    uint8_t text[];
};

struct gt_span {
    uint64_t start, end; /* one that never ended lasts until its process does */
    uint64_t id, amount;
    struct gt_look *look;
    bool unended;
};

static inline bool gt_look_has(const struct gt_look *look, enum gt_detail detail)
{
    return look->present >> detail & 1;
}

static inline bool gt_figure_is_work(enum gt_figure figure)
{
    return figure >= GT_FIGURE_KERNEL && figure <= GT_FIGURE_MEMSET;
}

void gt_sketch_layout(struct gt_sketch *sketch, const struct gt_layout *layout);
/* NULL when memory runs out. */
struct gt_look *gt_look_create(const struct gt_sketch *sketch, const uint8_t *record,
                               struct gt_names *names, struct gt_bytes *scratch);
/* Frees it and those that follow it. */
void gt_looks_free(struct gt_look *look);
