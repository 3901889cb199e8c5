/* Fills the writer's buffers for a source that makes its own records, and counts those that it
 * loses. For one thread at a time. Set the first four members, and zero the rest. */
#pragma once

#include "writer/writer.h"

struct gt_filler {
    struct gt_writer *writer;
    const struct gt_source *source;
    bool is_rationed;         /* see gt_writer_lend_rationed */
    bool is_essential;        /* see gt_buffer */
    struct gt_buffer *buffer; /* being filled, or NULL */
    uint64_t count;           /* of the records in it */
    uint64_t buffers_begun;   /* strings are good for as long as this stays the same */
    bool failed;              /* memory ran out for the record under way */
};

/* Comes before each record. It may submit a full buffer, and wait for the writer. */
void gt_filler_begin(struct gt_filler *filler, uint32_t kind);
/* The value for a string or blob field of the record under way. */
uint64_t gt_filler_string(struct gt_filler *filler, struct gt_view string);
/* Copies the record, which is of the kind that was begun. */
void gt_filler_end(struct gt_filler *filler, const void *record);

void gt_filler_submit(struct gt_filler *filler);
/* Drops what has not been submitted, which does not count as a loss. */
void gt_filler_discard(struct gt_filler *filler);
