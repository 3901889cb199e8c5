/* Shared by the encoder's two halves: encoder.c splits records, encoder_chunk.c packs them. */
#pragma once

#include "writer/format/encoder.h"
#include "writer/format/shape.h"

enum {
    GT_GUESS_BITS = 13
};

struct gt_encoder {
    gt_chunk_sink *sink;
    void *sink_context;
    struct gt_encoder_totals totals;
    uint64_t lost_to_memory;

    /* The segment. */
    uint32_t segment;
    uint16_t definition_chunks;
    uint64_t segment_rows, segment_chunks, segment_definition_bytes, symbol_bytes;
    struct gt_shape *shapes[GT_MAX_LAYOUTS]; /* kept for reuse beyond `shape_count` */
    unsigned shape_count;
    struct gt_string_set strings, templates, words;
    struct gt_encoder_template {
        uint32_t offset; /* of its bytes, in `templates` */
        struct gt_template_info info;
    } template_table[GT_MAX_TEMPLATES];
    uint64_t history;
    uint16_t guesses[1 << GT_GUESS_BITS]; /* the template + 1 that followed this history last */

    /* The open chunk. */
    struct gt_new_definitions new_definitions;
    uint8_t sequence_low[GT_MAX_CHUNK_RECORDS], sequence_high[GT_MAX_CHUNK_RECORDS];
    uint32_t row_count, value_count, rows_at_batch_end;
    uint16_t launched;
    uint64_t noted_lost;
    struct gt_bytes batch_lengths;

    /* The batch being added. */
    struct gt_bytes shapes_by_kind; /* struct gt_shape pointers */
    struct gt_bytes string_ids;     /* uint32_t: the segment's id + 1, by the batch's id */

    struct gt_column_encoder columns;
    struct gt_bytes payload, column;
};

/* Writes the open chunk and empties it. False if memory ran out: the chunk's records are then
 * counted as lost, and the segment must end. */
bool gt_encoder_write_chunk(struct gt_encoder *encoder);
/* Empties the open chunk, counting its records as lost. The segment must end. */
void gt_encoder_drop_chunk(struct gt_encoder *encoder);
/* Marks the last record added as the end of a source's buffer, unless it is marked already. */
void gt_encoder_end_batch(struct gt_encoder *encoder);
