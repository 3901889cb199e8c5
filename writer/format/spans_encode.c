/* Each gap and duration becomes a one-byte symbol, for zstd's entropy coder, and some raw bits. */
#include "writer/format/span_model.h"

__extension__ typedef __int128 wide;

enum {
    TICK_SAMPLES = 96,
    MAX_BYTES_PER_ROW = 1 + 2 * GT_VARINT_MAX
};

struct bit_writer {
    uint8_t *at;
    uint64_t held;
    unsigned count;
};

static inline void put_short_bits(struct bit_writer *writer, uint64_t value, unsigned count)
{
    writer->held |= (value & (((uint64_t)1 << count) - 1)) << writer->count;
    writer->count += count;
    gt_store(writer->at, 8, writer->held);
    writer->at += writer->count >> 3;
    writer->held >>= writer->count & ~7u;
    writer->count &= 7;
}

static inline void put_bits(struct bit_writer *writer, uint64_t value, unsigned count)
{
    if (GT_UNLIKELY(count > 56)) {
        put_short_bits(writer, value, 32);
        value >>= 32;
        count -= 32;
    }
    put_short_bits(writer, value, count);
}

/* The symbol holds the error's sign, its length beyond the noise and its two leading bits. */
static inline uint8_t encode_value(struct gt_span_context *context, enum gt_span_part part,
                                   bool fresh, uint64_t value, struct bit_writer *bits)
{
    int64_t error = (int64_t)(value - context->expected[part]);
    uint64_t magnitude = (uint64_t)(error ^ (error >> 63));
    unsigned noise = gt_span_noise_bits(context, part);
    unsigned raw = GT_MAX(gt_bit_length(magnitude), noise + 2) - 2;
    put_bits(bits, magnitude, raw);
    gt_span_learn(context, part, fresh, error, magnitude);
    return (uint8_t)((2 * (uint64_t)(raw - noise) + (magnitude >> raw)) << 1 | (error < 0));
}

/* Clocks are coarser than a nanosecond: 32 ns on NVIDIA GPUs, 10 or 100 ns on some hosts. After
 * conversion, most intervals lie within 1 ns of a multiple of the tick. */
static unsigned detect_tick(size_t count, struct gt_values starts, struct gt_values ends)
{
    static const unsigned ticks[] = {1024, 1000, 100, 32, 10};
    if (count < TICK_SAMPLES / 4)
        return 1;
    for (size_t t = 0; t < GT_COUNT(ticks); t++) {
        unsigned near = 0;
        for (size_t sample = 0; sample < TICK_SAMPLES; sample++) {
            size_t row = 1 + sample * (count - 1) / TICK_SAMPLES;
            size_t from = ends.first == starts.first ? row - 1 : row;
            uint64_t interval = ends.first[row * ends.stride] - starts.first[from * starts.stride];
            near += (interval + 1) % ticks[t] <= 2;
        }
        if (near >= TICK_SAMPLES * 2 / 3)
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

static struct gt_span_totals encode_rows(struct gt_span_model model, struct gt_rows rows,
                                         struct gt_values starts, struct gt_values ends,
                                         unsigned tick, struct gt_bytes *streams)
{
    struct gt_span_totals totals = {0};
    bool has_ends = ends.first != starts.first;
    int64_t reciprocal = (int64_t)(UINT64_MAX / tick + 1);
    uint8_t *gaps = streams[GT_SPAN_GAPS].data, *durations = streams[GT_SPAN_DURATIONS].data;
    uint8_t *remainders = streams[GT_SPAN_REMAINDERS].data;
    struct bit_writer bits = {.at = streams[GT_SPAN_BITS].data};
    for (size_t row = 0; row < rows.count; row++) {
        uint64_t start = starts.first[row * starts.stride], end = ends.first[row * ends.stride];
        struct gt_span_lane *lane = &model.lanes[rows.items[row].lane];
        uint64_t gap = start - lane->end, duration = end - start;
        lane->end = end;
        if (gt_times_are_believable(start, end))
            gt_time_range_widen(&totals.time, (struct gt_time_range){start, end});
        else
            totals.untimed++;
        if (tick > 1) {
            uint8_t *nibbles = remainders++;
            unsigned low = split_ticks(&gap, tick, reciprocal, &remainders);
            *nibbles = (uint8_t)(low | split_ticks(&duration, tick, reciprocal, &remainders) << 4);
        }
        bool fresh;
        struct gt_span_context *context = gt_span_context_for(&model, rows.items[row], &fresh);
        gaps[row] = encode_value(context, GT_SPAN_GAP, fresh, gap, &bits);
        if (has_ends)
            durations[row] = encode_value(context, GT_SPAN_DURATION, fresh, duration, &bits);
    }
    streams[GT_SPAN_GAPS].size = rows.count;
    streams[GT_SPAN_DURATIONS].size = has_ends ? rows.count : 0;
    streams[GT_SPAN_REMAINDERS].size = (size_t)(remainders - streams[GT_SPAN_REMAINDERS].data);
    streams[GT_SPAN_BITS].size = (size_t)(bits.at - streams[GT_SPAN_BITS].data) + (bits.count > 0);
    return totals;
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
    struct gt_span_totals totals = encode_rows(model, *rows, starts, ends, tick, streams);
    gt_bytes_put_varint(out, tick);
    for (int i = 0; i < GT_SPAN_STREAM_COUNT; i++)
        gt_stream_write(out, encoder->zstd, i == GT_SPAN_BITS ? GT_STREAM_RAW : GT_STREAM_SYMBOLS,
                        gt_view_of(&streams[i]));
    return totals;
}
