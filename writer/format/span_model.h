/* Predicts a row's gap and duration from its place in the program's loop. The encoder and the
 * decoder run this same model, so any change to it changes the format. */
#pragma once

#include "writer/format/columns.h"

enum {
    GT_SPAN_CONTEXT_BITS = 12,
    GT_SPAN_FEW_ROWS = 512,
    GT_SPAN_MAX_TICK = 1 << 20,
    /* A remainder below the tick is stored as a nibble, biased so, or escaped. */
    GT_SPAN_REMAINDER_BIAS = 7,
    GT_SPAN_REMAINDER_ESCAPE = 15,
};

enum gt_span_stream {
    GT_SPAN_GAPS,       /* a symbol per row */
    GT_SPAN_DURATIONS,  /* the same; empty without an end column */
    GT_SPAN_REMAINDERS, /* empty when the tick is 1 */
    GT_SPAN_BITS,       /* the low bits that symbols leave out: noise, so not compressed */
    GT_SPAN_STREAM_COUNT,
};

enum gt_span_part {
    GT_SPAN_GAP,
    GT_SPAN_DURATION
};

struct gt_span_context {
    uint64_t history;
    uint64_t expected[2]; /* by enum gt_span_part */
    uint32_t scale[2];    /* four times the usual bit length of the error */
};

struct gt_span_lane {
    uint64_t history; /* the last eight rows, each fading out by a byte per row */
    uint64_t end;
};

struct gt_span_model {
    struct gt_span_lane *lanes;
    struct gt_span_context *contexts;
    uint16_t *latest; /* by template: the context that it used last */
};

static inline bool gt_span_model_start(struct gt_span_model *model,
                                       struct gt_column_scratch *scratch,
                                       const struct gt_rows *rows)
{
    model->lanes = gt_bytes_zeroed(&scratch->lanes, rows->lane_count * sizeof(*model->lanes));
    model->contexts =
        gt_bytes_cover(&scratch->contexts, sizeof(*model->contexts) << GT_SPAN_CONTEXT_BITS);
    model->latest =
        gt_bytes_zeroed(&scratch->templates, rows->template_count * sizeof(*model->latest));
    return model->lanes && model->contexts && model->latest;
}

/* Adds the row to its lane's history, and returns that. */
static inline uint64_t gt_span_history(struct gt_span_lane *lane, struct gt_row row)
{
    uint64_t item = ((uint64_t)row.launched << 16 | row.template) + 1;
    return lane->history = (lane->history << 8) + item * GT_HASH_MULTIPLIER;
}

static inline size_t gt_span_slot(uint64_t history)
{
    return history * GT_HASH_MULTIPLIER >> (64 - GT_SPAN_CONTEXT_BITS);
}

/* Call after the rows, even if they failed. The next start must find zeros, and a sparse trace's
 * groups are so small that clearing every context would cost more than coding them. */
static inline void gt_span_model_finish(struct gt_span_model model,
                                        struct gt_column_scratch *scratch,
                                        const struct gt_rows *rows)
{
    if (rows->count > GT_SPAN_FEW_ROWS) {
        gt_bytes_clear(&scratch->contexts);
        return;
    }
    memset(model.lanes, 0, rows->lane_count * sizeof(*model.lanes));
    for (const struct gt_row *row = rows->items; row < rows->items + rows->count; row++)
        model.contexts[gt_span_slot(gt_span_history(&model.lanes[row->lane], *row))] =
            (struct gt_span_context){};
}

/* A history not seen before starts from what its template did last, and is `fresh`. */
static inline struct gt_span_context *gt_span_context_of(const struct gt_span_model *model,
                                                         uint64_t history, struct gt_row row,
                                                         bool *fresh)
{
    size_t slot = gt_span_slot(history);
    struct gt_span_context *context = &model->contexts[slot];
    *fresh = context->history != history;
    if (GT_UNLIKELY(*fresh)) {
        *context = model->contexts[model->latest[row.template]];
        context->history = history;
    }
    model->latest[row.template] = (uint16_t)slot;
    return context;
}

static inline struct gt_span_context *gt_span_context_for(const struct gt_span_model *model,
                                                          struct gt_row row, bool *fresh)
{
    return gt_span_context_of(model, gt_span_history(&model->lanes[row.lane], row), row, fresh);
}

/* For values below 2^63. */
static inline unsigned gt_bit_length(uint64_t value)
{
    return 63 ^ (unsigned)__builtin_clzll(value << 1 | 1);
}

/* How many low bits of the error are expected to be noise. */
static inline unsigned gt_span_noise_bits(const struct gt_span_context *context,
                                          enum gt_span_part part)
{
    return (GT_MAX(context->scale[part], 2u) - 2) >> 2;
}

/* Moves halfway to the value seen. Upward moves are capped, as most outliers are slow ones. */
static inline void gt_span_learn(struct gt_span_context *context, enum gt_span_part part,
                                 bool fresh, int64_t error, uint64_t magnitude)
{
    uint32_t scale = context->scale[part];
    int64_t cap = (int64_t)2 << (scale >> 2);
    context->expected[part] += (uint64_t)(fresh ? error : GT_MIN(error, cap) >> 1);
    context->scale[part] = scale - ((scale + 2) >> 2) + GT_MIN(gt_bit_length(magnitude), 60u);
}
