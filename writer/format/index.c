#include "writer/format/index.h"

#include "writer/format/limits.h"

enum {
    MAX_ENTRIES = GT_MAX_CHUNK_BYTES / (4 * GT_VARINT_MAX) - 2
};

void gt_index_add_chunk(struct gt_index *index, const struct gt_chunk_header *header,
                        uint64_t offset)
{
    if (header->type != GT_CHUNK_DEFINITIONS && header->type != GT_CHUNK_RECORDS)
        return;
    size_t count = GT_ITEM_COUNT(&index->segments, struct gt_segment_entry);
    /* Where the list cannot grow, its last entry covers several segments. */
    if (!count || (header->segment != index->last_segment && count < MAX_ENTRIES)) {
        struct gt_segment_entry entry = {.offset = offset};
        gt_bytes_put(&index->segments, &entry, sizeof(entry));
        count = GT_ITEM_COUNT(&index->segments, struct gt_segment_entry);
    }
    index->last_segment = header->segment;
    index->records += header->records;
    index->lost += header->lost;
    gt_time_range_widen(&index->time, header->time);
    if (count) {
        struct gt_segment_entry *entry =
            &GT_ITEMS(&index->segments, struct gt_segment_entry)[count - 1];
        entry->records += header->records;
        gt_time_range_widen(&entry->time, header->time);
    }
}

static void put_time(struct gt_bytes *payload, struct gt_time_range time)
{
    gt_bytes_put_varint(payload, time.first);
    gt_bytes_put_varint(payload, time.last - time.first);
}

static struct gt_time_range take_time(struct gt_cursor *cursor)
{
    uint64_t first = gt_cursor_varint(cursor);
    return (struct gt_time_range){first, first + gt_cursor_varint(cursor)};
}

void gt_index_write(const struct gt_index *index, struct gt_bytes *payload)
{
    const struct gt_segment_entry *entries = GT_ITEMS(&index->segments, struct gt_segment_entry);
    size_t count = GT_ITEM_COUNT(&index->segments, struct gt_segment_entry);
    gt_bytes_put_varint(payload, index->cut_off);
    gt_bytes_put_varint(payload, index->records);
    gt_bytes_put_varint(payload, index->lost);
    put_time(payload, index->time);
    gt_bytes_put_varint(payload, count);
    for (size_t i = 0; i < count; i++) {
        gt_bytes_put_varint(payload, entries[i].offset);
        gt_bytes_put_varint(payload, entries[i].records);
        put_time(payload, entries[i].time);
    }
    uint32_t whole_size = sizeof(struct gt_chunk_header) + payload->size + GT_INDEX_TRAILER_SIZE;
    gt_bytes_put(payload, &whole_size, GT_INDEX_TRAILER_SIZE);
}

bool gt_index_read(struct gt_index *index, struct gt_view payload, uint64_t offset)
{
    struct gt_cursor cursor = gt_cursor_over(payload);
    index->cut_off = gt_cursor_varint(&cursor) & 1;
    index->records = gt_cursor_varint(&cursor);
    index->lost = gt_cursor_varint(&cursor);
    index->time = take_time(&cursor);
    gt_bytes_clear(&index->segments);
    uint64_t previous_offset = 0, records = 0;
    for (uint32_t left = gt_cursor_bounded(&cursor, MAX_ENTRIES); left && !cursor.failed; left--) {
        struct gt_segment_entry entry;
        entry.offset = gt_cursor_varint(&cursor);
        entry.records = gt_cursor_varint(&cursor);
        entry.time = take_time(&cursor);
        if (entry.offset <= previous_offset || entry.offset >= offset)
            return false;
        records += entry.records;
        previous_offset = entry.offset;
        gt_bytes_put(&index->segments, &entry, sizeof(entry));
    }
    return !cursor.failed && !index->segments.failed && records == index->records;
}

void gt_index_free(struct gt_index *index)
{
    gt_bytes_free(&index->segments);
    *index = (struct gt_index){0};
}
