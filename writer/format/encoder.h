/* Turns buffers of records into definitions chunks and records chunks. Single-threaded. */
#pragma once

#include "writer/base/strings.h"
#include "writer/format/chunk.h"
#include "writer/format/layout.h"

struct gt_encoder;

/* Receives each chunk; `sequence`, the sync marker and the checksums are not filled in yet. */
typedef void gt_chunk_sink(void *context, const struct gt_chunk_header *header,
                           const void *payload);

/* Records whose pointer fields hold 0 or an id + 1 in `strings`. Encoding overwrites those. */
struct gt_batch {
    const struct gt_source *source;
    uint8_t *data;
    size_t size;
    const struct gt_string_list *strings;
};

struct gt_encoder_totals {
    uint64_t untimed_work; /* GPU work without believable times */
    bool activity;         /* some record was neither a description nor a note */
};

struct gt_encoder *gt_encoder_create(gt_chunk_sink *sink, void *context);
void gt_encoder_destroy(struct gt_encoder *encoder);

/* Adds records up to the first whose kind `source` lacks. Closes chunks as they fill. */
void gt_encoder_add(struct gt_encoder *encoder, const struct gt_batch *batch);
/* Closes the open chunk, if it holds anything. */
void gt_encoder_flush(struct gt_encoder *encoder);
/* The same, and then later chunks depend on nothing that came before. */
void gt_encoder_end_segment(struct gt_encoder *encoder);

size_t gt_encoder_pending(const struct gt_encoder *encoder);
struct gt_encoder_totals gt_encoder_totals(const struct gt_encoder *encoder);
/* How many records were lost to failed allocations since the last call. */
uint64_t gt_encoder_take_lost(struct gt_encoder *encoder);
