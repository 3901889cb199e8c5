#include "writer/format/span_model.h"

#include "writer/base/cpu.h"

enum {
    MAX_RAW_BITS = 61,
    MAX_BYTES_PER_ROW = 1 + 2 * GT_VARINT_MAX
};

/* Reads past the end land in the stream's padding, and show in `position` afterwards. */
struct bit_reader {
    const uint8_t *data;
    size_t size, position;
    bool failed;
};

static inline uint64_t take_short_bits(struct bit_reader *reader, unsigned count)
{
    uint64_t word = gt_load(reader->data + GT_MIN(reader->position >> 3, reader->size), 8);
    word >>= reader->position & 7;
    reader->position += count;
    return word & (((uint64_t)1 << count) - 1);
}

static inline uint64_t decode_value(struct gt_span_context *context, enum gt_span_part part,
                                    bool fresh, unsigned symbol, struct bit_reader *bits)
{
    unsigned beyond_noise = GT_MAX(symbol >> 2, 1u) - 1;
    unsigned raw = gt_span_noise_bits(context, part) + beyond_noise;
    uint64_t magnitude = (symbol >> 1) - 2 * beyond_noise;
    if (GT_UNLIKELY(raw > 56)) {
        bits->failed |= raw > MAX_RAW_BITS;
        raw = GT_MIN(raw, (unsigned)MAX_RAW_BITS);
        magnitude = magnitude << raw | take_short_bits(bits, 32);
        magnitude |= take_short_bits(bits, raw - 32) << 32;
    } else {
        magnitude = magnitude << raw | take_short_bits(bits, raw);
    }
    uint64_t error = magnitude ^ (0 - (uint64_t)(symbol & 1));
    uint64_t value = context->expected[part] + error;
    gt_span_learn(context, part, fresh, (int64_t)error, magnitude);
    return value;
}

static inline uint64_t take_remainder(unsigned nibble, struct gt_cursor *escapes)
{
    if (GT_UNLIKELY(nibble == GT_SPAN_REMAINDER_ESCAPE))
        return gt_unzigzag(gt_cursor_varint(escapes));
    return (uint64_t)nibble - GT_SPAN_REMAINDER_BIAS;
}

[[gnu::always_inline]] static inline bool decode_rows(struct gt_span_model model,
                                                      struct gt_rows rows, unsigned tick,
                                                      const struct gt_bytes *streams,
                                                      uint64_t *starts, uint64_t *ends)
{
    const uint8_t *gaps = streams[GT_SPAN_GAPS].data, *durations = streams[GT_SPAN_DURATIONS].data;
    struct gt_cursor remainders = gt_cursor_over(gt_view_of(&streams[GT_SPAN_REMAINDERS]));
    struct bit_reader bits = {streams[GT_SPAN_BITS].data, streams[GT_SPAN_BITS].size, 0, false};
    for (size_t row = 0; row < rows.count; row++) {
        bool fresh;
        struct gt_row item = rows.items[row];
        struct gt_span_context *context = gt_span_context_for(&model, item, &fresh);
        uint64_t gap = decode_value(context, GT_SPAN_GAP, fresh, gaps[row], &bits);
        uint64_t duration =
            ends ? decode_value(context, GT_SPAN_DURATION, fresh, durations[row], &bits) : 0;
        if (tick > 1) {
            unsigned nibbles = gt_cursor_byte(&remainders);
            gap = gap * tick + take_remainder(nibbles & 15, &remainders);
            duration = duration * tick + take_remainder(nibbles >> 4, &remainders);
        }
        uint64_t start = model.lanes[item.lane].end + gap;
        model.lanes[item.lane].end = start + duration;
        starts[row] = start;
        if (ends)
            ends[row] = start + duration;
    }
    return !bits.failed && (bits.position + 7) / 8 == bits.size && !remainders.failed &&
           !gt_cursor_more(&remainders);
}

/* Each call is compiled apart, which takes the tests for a tick and for ends out of the loop. */
static inline bool decode(struct gt_span_model model, struct gt_rows rows, unsigned tick,
                          const struct gt_bytes *streams, uint64_t *starts, uint64_t *ends)
{
    if (!ends)
        return decode_rows(model, rows, tick, streams, starts, NULL);
    return tick > 1 ? decode_rows(model, rows, tick, streams, starts, ends)
                    : decode_rows(model, rows, 1, streams, starts, ends);
}

GT_FOR_MODERN_CPU static bool decode_on_modern_cpu(struct gt_span_model model, struct gt_rows rows,
                                                   unsigned tick, const struct gt_bytes *streams,
                                                   uint64_t *starts, uint64_t *ends)
{
    return decode(model, rows, tick, streams, starts, ends);
}

bool gt_spans_decode(struct gt_column_decoder *decoder, const struct gt_rows *rows,
                     struct gt_view stored, uint64_t *starts, uint64_t *ends)
{
    struct gt_bytes *streams = decoder->scratch.streams;
    struct gt_cursor cursor = gt_cursor_over(stored);
    unsigned tick = gt_cursor_bounded(&cursor, GT_SPAN_MAX_TICK);
    for (int i = 0; i < GT_SPAN_STREAM_COUNT; i++) {
        struct gt_stream stream = gt_stream_take(&cursor);
        if (cursor.failed || stream.size > rows->count * MAX_BYTES_PER_ROW ||
            !gt_stream_unpack(stream, decoder->zstd, &streams[i]))
            return false;
    }
    struct gt_span_model model;
    return tick && streams[GT_SPAN_GAPS].size == rows->count &&
           streams[GT_SPAN_DURATIONS].size == (ends ? rows->count : 0) &&
           gt_span_model_start(&model, &decoder->scratch, rows) &&
           (gt_cpu_is_modern() ? decode_on_modern_cpu : decode)(model, *rows, tick, streams, starts,
                                                                ends);
}
