#include "writer/format/span_model.h"

#include "writer/base/cpu.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum {
    MAX_RAW_BITS = 61,
    MAX_BYTES_PER_ROW = 1 + 2 * GT_VARINT_MAX,
    BATCH = 256,
};

/* Reads past the end land in the stream's padding, and show in `position` afterwards. */
struct bit_reader {
    const uint8_t *data;
    size_t size, position;
    bool failed;
};

/* Some rows on their way from symbols to times. */
struct batch {
    const struct gt_row *rows;
    size_t count;
    const uint8_t *symbols[2]; /* by enum gt_span_part; no durations without an end column */
    alignas(32) uint64_t values[BATCH][2];
};

/* At least 57 bits are good. */
static inline uint64_t peek_bits(const struct bit_reader *reader)
{
    return gt_load(reader->data + GT_MIN(reader->position >> 3, reader->size), 8) >>
           (reader->position & 7);
}

static inline uint64_t take_short_bits(struct bit_reader *reader, unsigned count)
{
    uint64_t word = peek_bits(reader);
    reader->position += count;
    return word & (((uint64_t)1 << count) - 1);
}

static inline uint8_t bits_beyond_noise(uint8_t symbol)
{
    return GT_MAX((uint8_t)(symbol >> 2), 1) - 1;
}

static inline uint8_t leading_bits(uint8_t symbol)
{
    return (symbol >> 1) - 2 * bits_beyond_noise(symbol);
}

static inline uint64_t decode_value(struct gt_span_context *context, enum gt_span_part part,
                                    bool fresh, uint8_t symbol, struct bit_reader *bits)
{
    unsigned raw = gt_span_noise_bits(context, part) + bits_beyond_noise(symbol);
    uint64_t magnitude = leading_bits(symbol);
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

static inline void decode_row(struct batch *batch, size_t row, struct gt_span_context *context,
                              bool fresh, struct bit_reader *bits)
{
    const uint8_t *gaps = batch->symbols[GT_SPAN_GAP];
    const uint8_t *durations = batch->symbols[GT_SPAN_DURATION];
    batch->values[row][GT_SPAN_GAP] = decode_value(context, GT_SPAN_GAP, fresh, gaps[row], bits);
    batch->values[row][GT_SPAN_DURATION] =
        durations ? decode_value(context, GT_SPAN_DURATION, fresh, durations[row], bits) : 0;
}

static void decode_singly(struct gt_span_model model, struct batch *batch, struct bit_reader *bits)
{
    for (size_t row = 0; row < batch->count; row++) {
        bool fresh;
        struct gt_span_context *context = gt_span_context_for(&model, batch->rows[row], &fresh);
        decode_row(batch, row, context, fresh, bits);
    }
}

#ifdef __x86_64__
/* Each row's symbols, taken apart. A spare row lets loads be of four bytes. */
struct split_symbols {
    uint8_t beyond_noise[BATCH + 1][2], leading[BATCH + 1][2], sign[BATCH + 1][2];
};

static inline void split_symbols(const struct batch *batch, struct split_symbols *restrict split)
{
    for (size_t row = 0; row < batch->count; row++) {
        for (int part = 0; part < 2; part++) {
            uint8_t symbol = batch->symbols[part][row];
            split->beyond_noise[row][part] = bits_beyond_noise(symbol);
            split->leading[row][part] = leading_bits(symbol);
            split->sign[row][part] = 0 - (symbol & 1);
        }
    }
}

/* Into the two lower lanes. The others are never used. */
GT_FOR_MODERN_CPU static inline __m128i load_pair(const void *pair)
{
    return _mm_cvtepi8_epi32(_mm_loadu_si32(pair));
}

/* decode_value and gt_span_learn, on a row's gap and duration at once, in 32 bits each. */
GT_FOR_MODERN_CPU static void decode_in_pairs(struct gt_span_model model, struct batch *batch,
                                              struct bit_reader *reader)
{
    /* Then a magnitude fits a float's mantissa, so that the exponent gives its bit length. */
    constexpr uint64_t MAX_RAW = 22;
    constexpr uint64_t IN_BOTH = 0x100000001;
    const __m128i two = _mm_set1_epi32(2), ones = _mm_set1_epi32(-1);
    struct split_symbols split = {};
    split_symbols(batch, &split);
    struct bit_reader bits = *reader;
    const struct gt_row *rows = batch->rows;
    for (size_t row = 0, count = batch->count; row < count; row++) {
        bool fresh;
        struct gt_span_context *context = gt_span_context_for(&model, rows[row], &fresh);
        __m128i scale = _mm_loadu_si64(context->scale);
        __m128i noise = _mm_srli_epi32(_mm_subs_epu16(scale, two), 2);
        __m128i raw = _mm_add_epi32(noise, load_pair(&split.beyond_noise[row]));
        uint64_t counts = (uint64_t)_mm_cvtsi128_si64(raw);
        if (GT_UNLIKELY((counts + (127 - MAX_RAW) * IN_BOTH) & 128 * IN_BOTH)) {
            decode_row(batch, row, context, fresh, &bits);
            continue;
        }
        uint64_t word = peek_bits(&bits);
        bits.position += counts * IN_BOTH >> 32;
        __m128i words = _mm_cvtsi64_si128((int64_t)((uint32_t)word | word >> (counts & 63) << 32));
        __m128i magnitude = _mm_or_si128(_mm_sllv_epi32(load_pair(&split.leading[row]), raw),
                                         _mm_andnot_si128(_mm_sllv_epi32(ones, raw), words));
        __m128i error = _mm_xor_si128(magnitude, load_pair(&split.sign[row]));
        __m128i expected = _mm_loadu_si128((const void *)context->expected);
        _mm_store_si128((void *)batch->values[row],
                        _mm_add_epi64(expected, _mm_cvtepi32_epi64(error)));

        __m128i cap = _mm_sllv_epi32(two, _mm_srli_epi32(scale, 2));
        __m128i move = GT_UNLIKELY(fresh) ? error : _mm_srai_epi32(_mm_min_epi32(error, cap), 1);
        _mm_storeu_si128((void *)context->expected,
                         _mm_add_epi64(expected, _mm_cvtepi32_epi64(move)));
        __m128i exponent = _mm_srli_epi32(_mm_castps_si128(_mm_cvtepi32_ps(magnitude)), 23);
        __m128i length = _mm_subs_epu16(exponent, _mm_set1_epi32(126));
        __m128i kept = _mm_sub_epi32(scale, _mm_srli_epi32(_mm_add_epi32(scale, two), 2));
        _mm_storeu_si64(context->scale, _mm_add_epi32(kept, length));
    }
    *reader = bits;
}
#else
#define decode_in_pairs decode_singly
#endif

static inline uint64_t take_remainder(unsigned nibble, struct gt_cursor *escapes)
{
    if (GT_UNLIKELY(nibble == GT_SPAN_REMAINDER_ESCAPE))
        return gt_unzigzag(gt_cursor_varint(escapes));
    return (uint64_t)nibble - GT_SPAN_REMAINDER_BIAS;
}

/* Without escapes each row has one byte, and the loops over those vectorise. */
static inline bool has_no_escapes(const struct gt_cursor *remainders, size_t count)
{
    uint8_t escapes = (size_t)(remainders->end - remainders->at) < count;
    for (size_t row = 0, end = escapes ? 0 : count; row < end; row++)
        escapes |= (remainders->at[row] % 16 == GT_SPAN_REMAINDER_ESCAPE) |
                   (remainders->at[row] / 16 == GT_SPAN_REMAINDER_ESCAPE);
    return !escapes;
}

static inline void multiply_out(struct batch *restrict batch, uint32_t tick,
                                struct gt_cursor *remainders)
{
    size_t count = batch->count;
    if (has_no_escapes(remainders, count)) {
        const uint8_t *nibbles = remainders->at;
        for (size_t row = 0; row < count; row++) {
            uint64_t *values = batch->values[row];
            values[0] = values[0] * tick + (nibbles[row] & 15) - GT_SPAN_REMAINDER_BIAS;
            values[1] = values[1] * tick + (nibbles[row] >> 4) - GT_SPAN_REMAINDER_BIAS;
        }
        remainders->at += count;
        return;
    }
    for (size_t row = 0; row < count; row++) {
        uint64_t *values = batch->values[row];
        unsigned nibbles = gt_cursor_byte(remainders);
        values[0] = values[0] * tick + take_remainder(nibbles & 15, remainders);
        values[1] = values[1] * tick + take_remainder(nibbles >> 4, remainders);
    }
}

static inline void add_up(struct gt_span_lane *lanes, const struct batch *restrict batch,
                          uint64_t *starts, uint64_t *ends)
{
    for (size_t row = 0; row < batch->count; row++) {
        struct gt_span_lane *lane = &lanes[batch->rows[row].lane];
        uint64_t start = lane->end + batch->values[row][GT_SPAN_GAP];
        uint64_t end = lane->end = start + batch->values[row][GT_SPAN_DURATION];
        starts[row] = start;
        if (ends)
            ends[row] = end;
    }
}

static inline bool decode(struct gt_span_model model, struct gt_rows rows, unsigned tick,
                          const struct gt_bytes *streams, uint64_t *starts, uint64_t *ends,
                          bool is_modern)
{
    struct gt_cursor remainders = gt_cursor_over(gt_view_of(&streams[GT_SPAN_REMAINDERS]));
    struct bit_reader bits = {streams[GT_SPAN_BITS].data, streams[GT_SPAN_BITS].size, 0, false};
    for (size_t first = 0; first < rows.count; first += BATCH) {
        struct batch batch;
        batch.rows = rows.items + first;
        batch.count = GT_MIN(rows.count - first, (size_t)BATCH);
        batch.symbols[GT_SPAN_GAP] = streams[GT_SPAN_GAPS].data + first;
        batch.symbols[GT_SPAN_DURATION] = ends ? streams[GT_SPAN_DURATIONS].data + first : NULL;
        if (ends && is_modern)
            decode_in_pairs(model, &batch, &bits);
        else
            decode_singly(model, &batch, &bits);
        if (tick > 1)
            multiply_out(&batch, tick, &remainders);
        add_up(model.lanes, &batch, starts + first, ends ? ends + first : NULL);
    }
    return !bits.failed && (bits.position + 7) / 8 == bits.size && !remainders.failed &&
           !gt_cursor_more(&remainders);
}

GT_FOR_MODERN_CPU static bool decode_on_modern_cpu(struct gt_span_model model, struct gt_rows rows,
                                                   unsigned tick, const struct gt_bytes *streams,
                                                   uint64_t *starts, uint64_t *ends)
{
    return decode(model, rows, tick, streams, starts, ends, true);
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
    if (!tick || streams[GT_SPAN_GAPS].size != rows->count ||
        streams[GT_SPAN_DURATIONS].size != (ends ? rows->count : 0) ||
        !gt_span_model_start(&model, &decoder->scratch, rows))
        return false;
    bool sound = gt_cpu_is_modern()
                     ? decode_on_modern_cpu(model, *rows, tick, streams, starts, ends)
                     : decode(model, *rows, tick, streams, starts, ends, false);
    gt_span_model_finish(model, &decoder->scratch, rows);
    return sound;
}
