/* An open trace file. It does not change once open, so readers on several threads can share it. */
#pragma once

#include "writer/format/index.h"
#include "writer/format/metadata.h"

struct gt_trace {
    char *path;
    int descriptor;
    uint64_t size;
    unsigned major, minor;
    struct gt_metadata metadata;
    struct gt_index index; /* from the closing chunk, or else from the chunks' headers */
    bool finished;         /* it has a closing chunk */
};

struct gt_error {
    char text[200]; /* the cause, without the file's name */
};

/* False if the file cannot be read or is not a trace. A cut or damaged trace opens. */
bool gt_trace_open(struct gt_trace *trace, const char *path, struct gt_error *error);
void gt_trace_close(struct gt_trace *trace);

static inline size_t gt_trace_segment_count(const struct gt_trace *trace)
{
    return GT_ITEM_COUNT(&trace->index.segments, struct gt_segment_entry);
}

static inline const struct gt_segment_entry *gt_trace_segment(const struct gt_trace *trace,
                                                              size_t index)
{
    return &GT_ITEMS(&trace->index.segments, struct gt_segment_entry)[index];
}

/* `damaged_places` is what reading it found. */
bool gt_trace_is_complete(const struct gt_trace *trace, uint64_t damaged_places);
/* Appends why it is not, as in "unfinished (...); 12 records lost". */
void gt_trace_explain(const struct gt_trace *trace, uint64_t damaged_places, struct gt_bytes *out);
