/* The column codec, in both directions. A group is a chunk's records of one layout; a column is
 * a part of those records that is stored row by row instead of in their templates. */
#pragma once

#include "writer/format/chunk.h"
#include "writer/format/definitions.h"

/* Stored in files. A group has START only as its first column, and END only right after it. */
enum gt_coding {
    GT_CODING_START,
    GT_CODING_END,
    GT_CODING_DELTA,      /* from the previous value on the same lane */
    GT_CODING_FROM_START, /* from the row's start */
    GT_CODING_COUNT,
};

struct gt_column {
    uint16_t offset;
    uint8_t size;
    uint8_t coding; /* enum gt_coding */
};

/* What the codec knows about a row before it has any of its values. */
struct gt_row {
    uint16_t template;
    uint16_t lane;
    uint16_t launched; /* for a call that follows GPU work in the chunk, that template + 1 */
};

struct gt_rows {
    const struct gt_row *items;
    size_t count;
    unsigned lane_count, template_count; /* bounds on the numbers in `items` */
};

/* Working memory, kept between calls. */
struct gt_column_scratch {
    struct gt_bytes lanes, contexts, templates;
    struct gt_bytes streams[4];
};

void gt_column_scratch_free(struct gt_column_scratch *scratch);

struct gt_column_encoder {
    struct gt_column_scratch scratch;
    ZSTD_CCtx *zstd;
};

struct gt_column_decoder {
    struct gt_column_scratch scratch;
    ZSTD_DCtx *zstd;
};

/* A column to encode: row r has the value `first[r * stride]`. */
struct gt_values {
    const uint64_t *first;
    size_t stride;
};

struct gt_span_totals {
    struct gt_time_range time;
    uint64_t untimed; /* rows whose times are not believable */
};

/* Starts and ends are coded together. Without an end column, pass the starts twice, and NULL
 * for `ends` when decoding. Encoders report failure through `out->failed`. */
struct gt_span_totals gt_spans_encode(struct gt_column_encoder *encoder, const struct gt_rows *rows,
                                      struct gt_values starts, struct gt_values ends,
                                      struct gt_bytes *out);
bool gt_spans_decode(struct gt_column_decoder *decoder, const struct gt_rows *rows,
                     struct gt_view stored, uint64_t *starts, uint64_t *ends);

/* The DELTA and FROM_START codings; only the second reads `starts`. */
void gt_deltas_encode(struct gt_column_encoder *encoder, const struct gt_rows *rows,
                      struct gt_column column, struct gt_values values, struct gt_values starts,
                      struct gt_bytes *out);
bool gt_deltas_decode(struct gt_column_decoder *decoder, const struct gt_rows *rows,
                      struct gt_column column, struct gt_view stored, const uint64_t *starts,
                      uint64_t *values);
