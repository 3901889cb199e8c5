/* Packs the encoder's open chunk. block.c reads what this writes. */
#include "writer/format/encoder_state.h"

/* Definitions get the slow compressor until a segment has had this much of them. */
enum {
    THOROUGH_DEFINITION_BYTES = 256 << 10
};

static size_t row_count(const struct gt_shape *shape)
{
    return GT_ITEM_COUNT(&shape->rows, struct gt_row);
}

void gt_encoder_end_batch(struct gt_encoder *encoder)
{
    if (encoder->row_count > encoder->rows_at_batch_end)
        gt_bytes_put_varint(&encoder->batch_lengths,
                            encoder->row_count - encoder->rows_at_batch_end);
    encoder->rows_at_batch_end = encoder->row_count;
}

static uint32_t count_records(const struct gt_encoder *encoder)
{
    size_t records = 0;
    for (unsigned i = 0; i < encoder->shape_count; i++)
        if (encoder->shapes[i]->category != GT_CATEGORY_NOTE)
            records += row_count(encoder->shapes[i]);
    return (uint32_t)records;
}

static void empty_chunk(struct gt_encoder *encoder)
{
    for (unsigned i = 0; i < encoder->shape_count; i++) {
        struct gt_shape *shape = encoder->shapes[i];
        shape->rows_written += row_count(shape);
        gt_bytes_clear(&shape->rows);
        gt_bytes_clear(&shape->values);
    }
    gt_bytes_clear(&encoder->batch_lengths);
    encoder->row_count = encoder->value_count = encoder->rows_at_batch_end = 0;
    encoder->launched = 0;
    encoder->noted_lost = 0;
}

void gt_encoder_drop_chunk(struct gt_encoder *encoder)
{
    encoder->lost_to_memory += count_records(encoder) + encoder->noted_lost;
    empty_chunk(encoder);
}

static bool emit(struct gt_encoder *encoder, struct gt_chunk_header header)
{
    if (encoder->payload.failed || encoder->payload.size > GT_MAX_CHUNK_BYTES)
        return false;
    header.segment = encoder->segment;
    header.definitions = encoder->definition_chunks;
    header.payload_size = (uint32_t)encoder->payload.size;
    encoder->sink(encoder->sink_context, &header, encoder->payload.data);
    return true;
}

static bool write_definitions(struct gt_encoder *encoder)
{
    size_t size = gt_new_definitions_size(&encoder->new_definitions);
    encoder->segment_definition_bytes += size;
    bool thorough = encoder->segment_definition_bytes <= THOROUGH_DEFINITION_BYTES;
    gt_bytes_clear(&encoder->payload);
    gt_new_definitions_write(&encoder->new_definitions, encoder->columns.zstd,
                             thorough ? GT_STREAM_TEXT : GT_STREAM_REPEATING, &encoder->payload);
    if (!size)
        return !encoder->payload.failed;
    if (!emit(encoder, (struct gt_chunk_header){.type = GT_CHUNK_DEFINITIONS}))
        return false;
    encoder->definition_chunks++;
    return true;
}

static void pack_group(struct gt_encoder *encoder, const struct gt_shape *shape,
                       struct gt_time_range *time)
{
    struct gt_bytes *out = &encoder->payload, *packed = &encoder->column;
    struct gt_rows rows = {GT_ITEMS(&shape->rows, struct gt_row), row_count(shape),
                           gt_string_list_count(&shape->lanes.list),
                           gt_string_list_count(&encoder->templates.list)};
    struct gt_values first = {GT_ITEMS(&shape->values, uint64_t), shape->column_count};
    gt_bytes_put_varint(out, shape->number);
    gt_bytes_put_varint(out, rows.count);
    gt_bytes_put_varint(out, shape->column_count);
    for (unsigned i = 0; i < shape->column_count; i++) {
        struct gt_column column = shape->columns[i];
        gt_bytes_clear(packed);
        if (column.coding == GT_CODING_START) {
            bool has_end = shape->column_count > 1 && shape->columns[1].coding == GT_CODING_END;
            struct gt_values ends = {first.first + has_end, first.stride};
            struct gt_span_totals totals =
                gt_spans_encode(&encoder->columns, &rows, first, ends, packed);
            gt_time_range_widen(time, totals.time);
            if (shape->category == GT_CATEGORY_WORK)
                encoder->totals.untimed_work += totals.untimed;
        } else if (column.coding != GT_CODING_END) {
            struct gt_values values = {first.first + i, first.stride};
            gt_deltas_encode(&encoder->columns, &rows, column, values, first, packed);
        }
        gt_bytes_put_varint(out, column.offset);
        gt_bytes_put_varint(out, column.size);
        gt_bytes_put_varint(out, column.coding);
        gt_bytes_put_sized(out, packed->data, packed->size);
        out->failed |= packed->failed;
    }
}

static bool write_records(struct gt_encoder *encoder)
{
    struct gt_chunk_header header = {
        .type = GT_CHUNK_RECORDS, .records = count_records(encoder), .lost = encoder->noted_lost};
    struct gt_bytes *out = &encoder->payload;
    bool needs_high = gt_string_list_count(&encoder->templates.list) > 256;
    struct gt_view streams[] = {
        {encoder->sequence_low, encoder->row_count},
        {encoder->sequence_high, needs_high ? encoder->row_count : 0},
        gt_view_of(&encoder->batch_lengths),
    };
    gt_bytes_clear(out);
    out->failed = encoder->batch_lengths.failed;
    for (size_t i = 0; i < GT_COUNT(streams); i++)
        gt_stream_write(out, encoder->columns.zstd, GT_STREAM_REPEATING, streams[i]);
    for (unsigned i = 0; i < encoder->shape_count; i++)
        if (row_count(encoder->shapes[i]))
            pack_group(encoder, encoder->shapes[i], &header.time);
    return emit(encoder, header);
}

bool gt_encoder_write_chunk(struct gt_encoder *encoder)
{
    if (!encoder->row_count)
        return true;
    if (!write_definitions(encoder) || !write_records(encoder)) {
        gt_encoder_drop_chunk(encoder);
        return false;
    }
    encoder->segment_rows += encoder->row_count;
    encoder->segment_chunks++;
    empty_chunk(encoder);
    return true;
}
