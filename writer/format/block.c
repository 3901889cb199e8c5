#include "writer/format/block.h"

#include "writer/base/byte_set.h"
#include "writer/base/cpu.h"

static bool unpack_next(struct gt_block *block, struct gt_cursor *cursor, size_t max_size,
                        struct gt_bytes *out)
{
    struct gt_stream stream = gt_stream_take(cursor);
    return !cursor->failed && stream.size <= max_size &&
           gt_stream_unpack(stream, block->decoder.zstd, out);
}

/* Returns the largest. */
static inline uint16_t join_bytes(const uint8_t *low, const uint8_t *high, size_t count,
                                  uint16_t *restrict ids)
{
    uint16_t largest = 0;
    for (size_t i = 0; i < count; i++) {
        ids[i] = (uint16_t)(low[i] | high[i] << 8);
        largest = GT_MAX(largest, ids[i]);
    }
    return largest;
}

GT_FOR_MODERN_CPU static uint16_t join_on_modern_cpu(const uint8_t *low, const uint8_t *high,
                                                     size_t count, uint16_t *restrict ids)
{
    return join_bytes(low, high, count, ids);
}

/* Leaves the low and high bytes in the first two scratch streams. */
static bool read_sequence(struct gt_block *block, struct gt_cursor *cursor)
{
    struct gt_bytes *low = &block->decoder.scratch.streams[0], *high = low + 1;
    if (!unpack_next(block, cursor, GT_MAX_CHUNK_RECORDS, low) ||
        !unpack_next(block, cursor, GT_MAX_CHUNK_RECORDS, high) ||
        !unpack_next(block, cursor, (size_t)3 * GT_MAX_CHUNK_RECORDS, &block->buffer_lengths))
        return false;
    size_t count = block->count = low->size;
    if (high->size ? high->size != count : !gt_bytes_zeroed(high, count))
        return false;
    gt_bytes_clear(&block->sequence_memory);
    uint16_t *sequence = gt_bytes_extend(&block->sequence_memory, count * sizeof(*sequence));
    if (!sequence)
        return false;
    uint16_t largest = (gt_cpu_is_modern() ? join_on_modern_cpu : join_bytes)(low->data, high->data,
                                                                              count, sequence);
    block->sequence = sequence;
    return largest < gt_definitions_template_count(block->definitions);
}

static bool column_is_valid(const struct gt_group *group, struct gt_column column, unsigned index,
                            bool has_start)
{
    if ((column.size != 1 && column.size != 2 && column.size != 4 && column.size != 8) ||
        column.offset + column.size > group->layout->size)
        return false;
    if (column.coding == GT_CODING_START)
        return index == 0 && column.size == 8;
    if (column.coding == GT_CODING_END)
        return index == 1 && column.size == 8 && has_start;
    return column.coding == GT_CODING_DELTA || has_start;
}

static bool read_group(struct gt_block *block, struct gt_cursor *cursor)
{
    const struct gt_definitions *definitions = block->definitions;
    unsigned number = gt_cursor_bounded(cursor, GT_MAX_LAYOUTS);
    if (number >= definitions->layout_count || block->by_layout[number])
        return false;
    struct gt_group *group = block->by_layout[number] = &block->groups[block->group_count++];
    *group = (struct gt_group){.layout = definitions->layouts[number], .layout_number = number};
    group->rows.count = gt_cursor_bounded(cursor, GT_MAX_CHUNK_RECORDS);
    group->rows.lane_count = definitions->lane_counts[number];
    group->rows.template_count = gt_definitions_template_count(definitions);
    group->column_count = gt_cursor_bounded(cursor, GT_MAX_COLUMNS);
    bool has_start = false;
    for (unsigned i = 0; i < group->column_count; i++) {
        struct gt_block_column entry = {0};
        entry.column.offset = gt_cursor_bounded(cursor, GT_MAX_RECORD_BYTES);
        entry.column.size = gt_cursor_bounded(cursor, 8);
        entry.column.coding = gt_cursor_bounded(cursor, GT_CODING_COUNT - 1);
        entry.stored = gt_cursor_sized(cursor);
        if (!column_is_valid(group, entry.column, i, has_start))
            return false;
        has_start |= entry.column.coding == GT_CODING_START;
        gt_bytes_put(&block->column_memory, &entry, sizeof(entry));
    }
    return !cursor->failed && !block->column_memory.failed;
}

/* Where a group's next row goes. */
struct hand {
    struct gt_row *next, *end;
    uint32_t if_call, if_work; /* masks */
};

/* By layout. Those that are not `wanted`, unless that is NULL, get no room. */
static void hold_out_hands(const struct gt_block *block, const bool *wanted, struct hand *hands)
{
    memset(hands, 0, block->definitions->layout_count * sizeof(*hands));
    for (unsigned i = 0; i < block->group_count; i++) {
        const struct gt_group *group = &block->groups[i];
        struct gt_row *first = GT_ITEMS(&block->row_memory, struct gt_row) + group->first_row;
        if (!wanted || wanted[group->layout_number])
            hands[group->layout_number] =
                (struct hand){first, first + group->rows.count,
                              0u - (group->layout->category == GT_CATEGORY_CALL),
                              0u - (group->layout->category == GT_CATEGORY_WORK)};
    }
}

/* Deals the records out to their groups, whose row counts must agree with the sequence. */
static bool deal_rows(struct gt_block *block)
{
    struct hand hands[GT_MAX_LAYOUTS];
    hold_out_hands(block, NULL, hands);
    const struct gt_template_info *infos =
        GT_ITEMS(&block->definitions->template_infos, struct gt_template_info);
    uint32_t launched = 0;
    for (const uint16_t *id = block->sequence, *end = id + block->count; id < end; id++) {
        struct gt_template_info info = infos[*id];
        struct hand *hand = &hands[info.layout];
        if (GT_UNLIKELY(hand->next == hand->end))
            return false;
        struct gt_row row = {*id, info.lane, (uint16_t)(launched & hand->if_call)};
        launched = (*id + 1u) & hand->if_work;
        *hand->next++ = row;
    }
    return true;
}

/* Marks the records that may be wanted: exactly for the first 256 templates, which most records
 * have, and by the high byte alone for the others. */
static void mark_candidates(const struct gt_block *block, const bool *wanted, uint64_t *marks)
{
    const struct gt_template_info *infos =
        GT_ITEMS(&block->definitions->template_infos, struct gt_template_info);
    struct gt_byte_set bytes[2] = {};
    for (uint32_t id = 0; id < gt_definitions_template_count(block->definitions); id++)
        if (wanted[infos[id].layout])
            gt_byte_set_add(&bytes[id > UINT8_MAX], (uint8_t)(id > UINT8_MAX ? id >> 8 : id));
    for (size_t i = 0; i < GT_COUNT(bytes); i++)
        gt_byte_set_mark(&bytes[i], gt_view_of(&block->decoder.scratch.streams[i]), marks);
}

/* Like deal_rows for some groups, none of them calls. Most other records are passed in bulk. */
static bool deal_some_rows(struct gt_block *block, const bool *wanted)
{
    const struct gt_template_info *infos =
        GT_ITEMS(&block->definitions->template_infos, struct gt_template_info);
    uint64_t marks[GT_MAX_CHUNK_RECORDS / 64];
    memset(marks, 0, (block->count + 63) / 64 * sizeof(*marks));
    mark_candidates(block, wanted, marks);
    struct hand hands[GT_MAX_LAYOUTS];
    hold_out_hands(block, wanted, hands);
    for (size_t first = 0; first < block->count; first += 64) {
        const uint16_t *ids = block->sequence + first;
        for (uint64_t left = marks[first / 64]; left; left &= left - 1) {
            uint16_t id = ids[__builtin_ctzll(left)];
            struct gt_template_info info = infos[id];
            struct hand *hand = &hands[info.layout];
            if (hand->next != hand->end)
                *hand->next++ = (struct gt_row){id, info.lane};
            else if (wanted[info.layout])
                return false;
        }
    }
    for (unsigned i = 0; i < block->definitions->layout_count; i++)
        if (hands[i].next != hands[i].end)
            return false;
    return true;
}

static bool assign_memory(struct gt_block *block)
{
    size_t value_count = 0, row_count = 0;
    for (unsigned i = 0; i < block->group_count; i++) {
        block->groups[i].first_row = row_count;
        row_count += block->groups[i].rows.count;
        value_count += block->groups[i].rows.count * block->groups[i].column_count;
    }
    gt_bytes_clear(&block->row_memory);
    gt_bytes_clear(&block->value_memory);
    if (row_count != block->count || value_count > GT_MAX_CHUNK_VALUES ||
        !gt_bytes_extend(&block->row_memory, row_count * sizeof(struct gt_row)) ||
        !gt_bytes_extend(&block->value_memory, value_count * sizeof(uint64_t)) ||
        !gt_bytes_reserve(&block->column_memory, 0))
        return false;
    struct gt_block_column *column = GT_ITEMS(&block->column_memory, struct gt_block_column);
    uint64_t *values = GT_ITEMS(&block->value_memory, uint64_t);
    for (unsigned i = 0; i < block->group_count; i++) {
        block->groups[i].columns = column;
        for (unsigned c = 0; c < block->groups[i].column_count; c++, column++) {
            column->values = values;
            values += block->groups[i].rows.count;
        }
    }
    return true;
}

static bool read_block(struct gt_block *block, const struct gt_definitions *definitions,
                       ZSTD_DCtx *zstd, struct gt_view payload)
{
    struct gt_cursor cursor = gt_cursor_over(payload);
    block->definitions = definitions;
    block->decoder.zstd = zstd;
    block->group_count = 0;
    memset(block->by_layout, 0, sizeof(block->by_layout));
    gt_bytes_clear(&block->column_memory);
    if (!read_sequence(block, &cursor))
        return false;
    while (gt_cursor_more(&cursor))
        if (!read_group(block, &cursor))
            return false;
    return assign_memory(block);
}

bool gt_block_open(struct gt_block *block, const struct gt_definitions *definitions,
                   ZSTD_DCtx *zstd, struct gt_view payload)
{
    return gt_block_open_some(block, definitions, zstd, payload, NULL);
}

bool gt_block_open_some(struct gt_block *block, const struct gt_definitions *definitions,
                        ZSTD_DCtx *zstd, struct gt_view payload, const bool *wanted)
{
    if (!read_block(block, definitions, zstd, payload))
        return false;
    bool deals_all = !wanted;
    for (unsigned i = 0; !deals_all && i < block->group_count; i++)
        deals_all = wanted[block->groups[i].layout_number] &&
                    block->groups[i].layout->category == GT_CATEGORY_CALL;
    return deals_all ? deal_rows(block) : deal_some_rows(block, wanted);
}

void gt_block_free(struct gt_block *block)
{
    gt_column_scratch_free(&block->decoder.scratch);
    gt_bytes_free(&block->buffer_lengths);
    gt_bytes_free(&block->sequence_memory);
    gt_bytes_free(&block->row_memory);
    gt_bytes_free(&block->column_memory);
    gt_bytes_free(&block->value_memory);
}

void gt_group_unpack_rows(struct gt_block *block, struct gt_group *group)
{
    group->rows.items = GT_ITEMS(&block->row_memory, struct gt_row) + group->first_row;
}

static bool unpack_column(struct gt_block *block, struct gt_group *group, unsigned index)
{
    struct gt_block_column *first = group->columns, *entry = first + index;
    if (entry->unpacked)
        return true;
    if (entry->column.coding != GT_CODING_DELTA && !first->unpacked) {
        bool has_end = group->column_count > 1 && first[1].column.coding == GT_CODING_END;
        if (!gt_spans_decode(&block->decoder, &group->rows, first->stored, first->values,
                             has_end ? first[1].values : NULL))
            return false;
        first->unpacked = first[has_end].unpacked = true;
    }
    entry->unpacked =
        entry->unpacked || gt_deltas_decode(&block->decoder, &group->rows, entry->column,
                                            entry->stored, first->values, entry->values);
    return entry->unpacked;
}

static bool column_affects(const struct gt_group *group, unsigned index,
                           const struct gt_field *field)
{
    struct gt_column column = group->columns[index].column;
    return gt_field_overlaps(field, column.offset, column.size) ||
           (field->selector && gt_field_overlaps(&group->layout->fields[field->selector - 1],
                                                 column.offset, column.size));
}

bool gt_group_unpack_field(struct gt_block *block, struct gt_group *group,
                           const struct gt_field *field)
{
    gt_group_unpack_rows(block, group);
    for (unsigned i = 0; i < group->column_count; i++)
        if ((!field || column_affects(group, i, field)) && !unpack_column(block, group, i))
            return false;
    return true;
}

bool gt_group_unpack(struct gt_block *block, struct gt_group *group)
{
    return gt_group_unpack_field(block, group, NULL);
}

bool gt_group_unpack_times(struct gt_block *block, struct gt_group *group,
                           struct gt_group_times *times)
{
    const struct gt_field *start = gt_layout_find_role(group->layout, GT_ROLE_START);
    const struct gt_field *end = gt_layout_find_role(group->layout, GT_ROLE_END);
    *times = (struct gt_group_times){0};
    if (!start)
        return true;
    if (!gt_group_unpack_field(block, group, start) ||
        (end && !gt_group_unpack_field(block, group, end)))
        return false;
    times->starts = gt_group_values(group, start);
    times->ends = end ? gt_group_values(group, end) : times->starts;
    return times->starts && times->ends;
}

bool gt_group_field_varies(const struct gt_group *group, const struct gt_field *field)
{
    for (unsigned i = 0; i < group->column_count; i++)
        if (column_affects(group, i, field))
            return true;
    return false;
}

struct gt_block_column *gt_group_column(const struct gt_group *group, const struct gt_field *field)
{
    if (field->bits || field->count || field->selector)
        return NULL;
    for (unsigned i = 0; i < group->column_count; i++) {
        struct gt_block_column *entry = &group->columns[i];
        if (entry->column.offset == field->offset && entry->column.size == field->size)
            return entry;
    }
    return NULL;
}

const uint64_t *gt_group_values(const struct gt_group *group, const struct gt_field *field)
{
    const struct gt_block_column *entry = gt_group_column(group, field);
    return entry && entry->unpacked ? entry->values : NULL;
}
