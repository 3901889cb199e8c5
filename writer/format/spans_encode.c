/* Each gap and duration becomes a one-byte symbol, for zstd's entropy coder, and some raw bits. */
#include "writer/format/span_model.h"

#include "writer/base/cpu.h"

__extension__ typedef __int128 wide;

enum {
    TICK_SAMPLES = 96,
    BATCH_ROWS = 128,
    MAX_SHORT_BITS = 56,
    MAX_BYTES_PER_ROW = 1 + 2 * GT_VARINT_MAX
};

struct bit_writer {
    uint8_t *at;
    uint64_t held;
    unsigned count;
};

static inline uint64_t low_bits(uint64_t value, unsigned count)
{
    return value & (((uint64_t)1 << count) - 1);
}

static inline void put_short_bits(struct bit_writer *writer, uint64_t value, unsigned count)
{
    writer->held |= low_bits(value, count) << writer->count;
    writer->count += count;
    gt_store(writer->at, 8, writer->held);
    writer->at += writer->count >> 3;
    writer->held >>= writer->count & ~7u;
    writer->count &= 7;
}

static inline void put_bits(struct bit_writer *writer, uint64_t value, unsigned count)
{
    if (GT_UNLIKELY(count > MAX_SHORT_BITS)) {
        put_short_bits(writer, value, 32);
        value >>= 32;
        count -= 32;
    }
    put_short_bits(writer, value, count);
}

static struct gt_values from_row(struct gt_values values, size_t row)
{
    return (struct gt_values){values.first + row * values.stride, values.stride};
}

static bool is_near_multiple(uint64_t interval, unsigned tick)
{
    return (interval + 1) % tick <= 2;
}

/* Clocks are coarser than a nanosecond: 32 ns on NVIDIA GPUs, 10 or 100 ns on some hosts. After
 * conversion, most intervals lie within 1 ns of a multiple of the tick. */
static unsigned detect_tick(size_t count, struct gt_values starts, struct gt_values ends)
{
    static const unsigned ticks[] = {1024, 1000, 100, 32, 10};
    bool has_ends = ends.first != starts.first;
    for (size_t t = 0; count >= TICK_SAMPLES / 4 && t < GT_COUNT(ticks); t++) {
        unsigned gaps = 0, durations = 0;
        for (size_t sample = 0; sample < TICK_SAMPLES; sample++) {
            size_t row = 1 + sample * (count - 1) / TICK_SAMPLES;
            uint64_t start = starts.first[row * starts.stride];
            gaps += is_near_multiple(start - ends.first[(row - 1) * ends.stride], ticks[t]);
            durations += is_near_multiple(ends.first[row * ends.stride] - start, ticks[t]);
        }
        /* A small tick never needs an escape, so it pays even if only the gaps keep to it. */
        bool by_gaps = !has_ends || ticks[t] < GT_SPAN_REMAINDER_ESCAPE;
        if (GT_MAX(by_gaps ? gaps : 0, has_ends ? durations : 0) >= TICK_SAMPLES * 2 / 3)
            return ticks[t];
    }
    return 1;
}

/* Turns `value` into whole ticks and returns the remainder's nibble. */
static inline unsigned split_ticks(uint64_t *value, unsigned tick, int64_t reciprocal,
                                   uint8_t **escapes)
{
    uint64_t ticks = (uint64_t)((wide)(int64_t)(*value + tick / 2) * reciprocal >> 64);
    uint64_t remainder = *value - ticks * tick;
    *value = ticks;
    if (GT_UNLIKELY(remainder + GT_SPAN_REMAINDER_BIAS >= GT_SPAN_REMAINDER_ESCAPE)) {
        *escapes = gt_varint_write(*escapes, gt_zigzag(remainder));
        return GT_SPAN_REMAINDER_ESCAPE;
    }
    return (unsigned)remainder + GT_SPAN_REMAINDER_BIAS;
}

/* Rows go through the stages below a batch at a time: each short loop keeps its state in
 * registers, which one long loop cannot. */
struct batch {
    const struct gt_row *rows;
    size_t count;
    uint64_t intervals[BATCH_ROWS][2]; /* by enum gt_span_part; then magnitudes */
    uint64_t histories[BATCH_ROWS];
    uint8_t raw_counts[BATCH_ROWS][2];
};

static inline void measure(struct batch *batch, struct gt_span_model model, struct gt_values starts,
                           struct gt_values ends, struct gt_span_totals *totals)
{
    struct gt_span_totals sums = *totals;
    for (size_t row = 0, count = batch->count; row < count; row++) {
        uint64_t start = starts.first[row * starts.stride], end = ends.first[row * ends.stride];
        struct gt_span_lane *lane = &model.lanes[batch->rows[row].lane];
        batch->intervals[row][GT_SPAN_GAP] = start - lane->end;
        batch->intervals[row][GT_SPAN_DURATION] = end - start;
        lane->end = end;
        batch->histories[row] = gt_span_history(lane, batch->rows[row]);
        __builtin_prefetch(&model.contexts[gt_span_slot(batch->histories[row])]);
        if (GT_UNLIKELY(!gt_times_are_believable(start, end)))
            sums.untimed++;
        else
            gt_time_range_widen(&sums.time, (struct gt_time_range){start, end});
    }
    *totals = sums;
}

static inline uint8_t *divide(struct batch *batch, unsigned tick, uint8_t *remainders)
{
    int64_t reciprocal = (int64_t)(UINT64_MAX / tick + 1);
    for (size_t row = 0, count = batch->count; row < count; row++) {
        uint8_t *nibbles = remainders++;
        uint64_t *parts = batch->intervals[row];
        unsigned low = split_ticks(&parts[GT_SPAN_GAP], tick, reciprocal, &remainders);
        unsigned high = split_ticks(&parts[GT_SPAN_DURATION], tick, reciprocal, &remainders);
        *nibbles = (uint8_t)(low | high << 4);
    }
    return remainders;
}

/* The symbol holds the error's sign, its length beyond the noise and its two leading bits. */
static inline uint8_t predict_part(struct batch *batch, size_t row, struct gt_span_context *context,
                                   enum gt_span_part part, bool fresh)
{
    int64_t error = (int64_t)(batch->intervals[row][part] - context->expected[part]);
    uint64_t magnitude = (uint64_t)(error ^ (error >> 63));
    unsigned noise = gt_span_noise_bits(context, part);
    unsigned raw = gt_bit_length(magnitude | (uint64_t)2 << noise) - 2;
    gt_span_learn(context, part, fresh, error, magnitude);
    batch->intervals[row][part] = magnitude;
    batch->raw_counts[row][part] = (uint8_t)raw;
    return (uint8_t)((2 * (uint64_t)(raw - noise) + (magnitude >> raw)) << 1 | (error < 0));
}

static inline void predict(struct batch *restrict batch, struct gt_span_model model, bool has_ends,
                           uint8_t *restrict gaps, uint8_t *restrict durations)
{
    for (size_t row = 0, count = batch->count; row < count; row++) {
        bool fresh;
        struct gt_span_context *context =
            gt_span_context_of(&model, batch->histories[row], batch->rows[row], &fresh);
        gaps[row] = predict_part(batch, row, context, GT_SPAN_GAP, fresh);
        if (has_ends)
            durations[row] = predict_part(batch, row, context, GT_SPAN_DURATION, fresh);
    }
}

static inline struct bit_writer pack(const struct batch *batch, bool has_ends,
                                     struct bit_writer bits)
{
    for (size_t row = 0, count = batch->count; row < count; row++) {
        const uint64_t *magnitudes = batch->intervals[row];
        unsigned first = batch->raw_counts[row][GT_SPAN_GAP];
        unsigned second = has_ends ? batch->raw_counts[row][GT_SPAN_DURATION] : 0;
        if (GT_UNLIKELY(first + second > MAX_SHORT_BITS)) {
            put_bits(&bits, magnitudes[GT_SPAN_GAP], first);
            put_bits(&bits, magnitudes[GT_SPAN_DURATION], second);
        } else {
            put_short_bits(&bits,
                           low_bits(magnitudes[GT_SPAN_GAP], first) | magnitudes[GT_SPAN_DURATION]
                                                                          << first,
                           first + second);
        }
    }
    return bits;
}

static struct gt_span_totals encode_rows(struct gt_span_model model, struct gt_rows rows,
                                         struct gt_values starts, struct gt_values ends,
                                         unsigned tick, struct gt_bytes *streams)
{
    struct gt_span_totals totals = {0};
    bool has_ends = ends.first != starts.first;
    uint8_t *remainders = streams[GT_SPAN_REMAINDERS].data;
    struct bit_writer bits = {.at = streams[GT_SPAN_BITS].data};
    struct batch batch;
    for (size_t first = 0; first < rows.count; first += BATCH_ROWS) {
        batch.rows = rows.items + first;
        batch.count = GT_MIN(rows.count - first, BATCH_ROWS);
        measure(&batch, model, from_row(starts, first), from_row(ends, first), &totals);
        if (tick > 1)
            remainders = divide(&batch, tick, remainders);
        predict(&batch, model, has_ends, streams[GT_SPAN_GAPS].data + first,
                streams[GT_SPAN_DURATIONS].data + first);
        bits = pack(&batch, has_ends, bits);
    }
    streams[GT_SPAN_GAPS].size = rows.count;
    streams[GT_SPAN_DURATIONS].size = has_ends ? rows.count : 0;
    streams[GT_SPAN_REMAINDERS].size = (size_t)(remainders - streams[GT_SPAN_REMAINDERS].data);
    streams[GT_SPAN_BITS].size = (size_t)(bits.at - streams[GT_SPAN_BITS].data) + (bits.count > 0);
    return totals;
}

GT_FOR_MODERN_CPU static struct gt_span_totals
encode_rows_fast(struct gt_span_model model, struct gt_rows rows, struct gt_values starts,
                 struct gt_values ends, unsigned tick, struct gt_bytes *streams)
{
    return encode_rows(model, rows, starts, ends, tick, streams);
}

struct gt_span_totals gt_spans_encode(struct gt_column_encoder *encoder, const struct gt_rows *rows,
                                      struct gt_values starts, struct gt_values ends,
                                      struct gt_bytes *out)
{
    struct gt_bytes *streams = encoder->scratch.streams;
    struct gt_span_model model;
    bool ready = gt_span_model_start(&model, &encoder->scratch, rows);
    for (int i = 0; i < GT_SPAN_STREAM_COUNT; i++) {
        size_t per_row = i <= GT_SPAN_DURATIONS ? 1 : MAX_BYTES_PER_ROW;
        gt_bytes_clear(&streams[i]);
        ready = ready && gt_bytes_reserve(&streams[i], rows->count * per_row + 8);
    }
    if (!ready) {
        out->failed = true;
        return (struct gt_span_totals){0};
    }
    unsigned tick = detect_tick(rows->count, starts, ends);
    struct gt_span_totals totals = (gt_cpu_is_modern() ? encode_rows_fast : encode_rows)(
        model, *rows, starts, ends, tick, streams);
    gt_span_model_finish(model, &encoder->scratch, rows);
    gt_bytes_put_varint(out, tick);
    for (int i = 0; i < GT_SPAN_STREAM_COUNT; i++)
        gt_stream_write(out, encoder->zstd, i == GT_SPAN_BITS ? GT_STREAM_RAW : GT_STREAM_SYMBOLS,
                        gt_view_of(&streams[i]));
    return totals;
}
