/* Ids and other varying fields: a varint difference per row. Loops make the differences repeat,
 * which zstd then finds. */
#include "writer/format/columns.h"

void gt_column_scratch_free(struct gt_column_scratch *scratch)
{
    gt_bytes_free(&scratch->lanes);
    gt_bytes_free(&scratch->contexts);
    gt_bytes_free(&scratch->templates);
    for (size_t i = 0; i < GT_COUNT(scratch->streams); i++)
        gt_bytes_free(&scratch->streams[i]);
}

void gt_deltas_encode(struct gt_column_encoder *encoder, const struct gt_rows *rows,
                      struct gt_column column, struct gt_values values, struct gt_values starts,
                      struct gt_bytes *out)
{
    struct gt_column_scratch *scratch = &encoder->scratch;
    uint64_t *previous = gt_bytes_zeroed(&scratch->lanes, rows->lane_count * sizeof(*previous));
    gt_bytes_clear(&scratch->streams[0]);
    uint8_t *begin = gt_bytes_reserve(&scratch->streams[0], rows->count * GT_VARINT_MAX);
    if (!previous || !begin) {
        out->failed = true;
        return;
    }
    uint8_t *at = begin;
    const struct gt_row *items = rows->items;
    for (size_t row = 0, count = rows->count; row < count; row++) {
        uint64_t value = values.first[row * values.stride], *last = &previous[items[row].lane];
        uint64_t base =
            column.coding == GT_CODING_DELTA ? *last : starts.first[row * starts.stride];
        *last = value;
        at = gt_varint_write(at, gt_zigzag(value - base));
    }
    gt_stream_write(out, encoder->zstd, GT_STREAM_REPEATING,
                    (struct gt_view){begin, (size_t)(at - begin)});
}

bool gt_deltas_decode(struct gt_column_decoder *decoder, const struct gt_rows *rows,
                      struct gt_column column, struct gt_view stored, const uint64_t *starts,
                      uint64_t *values)
{
    struct gt_column_scratch *scratch = &decoder->scratch;
    uint64_t *previous = gt_bytes_zeroed(&scratch->lanes, rows->lane_count * sizeof(*previous));
    struct gt_cursor cursor = gt_cursor_over(stored);
    struct gt_stream stream = gt_stream_take(&cursor);
    if (!previous || cursor.failed || stream.size > rows->count * GT_VARINT_MAX ||
        !gt_stream_unpack(stream, decoder->zstd, &scratch->streams[0]))
        return false;
    struct gt_cursor deltas = gt_cursor_over(gt_view_of(&scratch->streams[0]));
    uint64_t mask = UINT64_MAX >> (64 - 8 * column.size);
    for (size_t row = 0, count = rows->count; row < count; row++) {
        uint64_t *last = &previous[rows->items[row].lane];
        uint64_t base = column.coding == GT_CODING_DELTA ? *last : starts[row];
        values[row] = *last = (base + gt_unzigzag(gt_cursor_varint(&deltas))) & mask;
    }
    return !deltas.failed && !gt_cursor_more(&deltas);
}
