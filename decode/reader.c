#include "decode/reader.h"

#include <stdlib.h>

#include "decode/open_ranges.h"

/* More than a header can state, so no chunk matches it until the next segment. */
enum {
    DEFINITIONS_BROKEN = UINT16_MAX + 1
};

struct gt_reader *gt_reader_create(const struct gt_trace *trace)
{
    struct gt_reader *reader = calloc(1, sizeof(*reader));
    if (!reader)
        return NULL;
    reader->trace = trace;
    reader->generation = 1;
    reader->audit.knows_sequence = true;
    reader->names.trace = trace;
    reader->names.definitions = &reader->definitions;
    reader->scanner = gt_trace_scanner(trace, sizeof(struct gt_file_header));
    reader->zstd = ZSTD_createDCtx();
    if (reader->zstd)
        return reader;
    free(reader);
    return NULL;
}

void gt_reader_destroy(struct gt_reader *reader)
{
    if (!reader)
        return;
    gt_block_free(&reader->block);
    gt_definitions_free(&reader->definitions);
    gt_names_free(&reader->names);
    gt_bytes_free(&reader->payload);
    ZSTD_freeDCtx(reader->zstd);
    free(reader);
}

static void start_segment(struct gt_reader *reader, uint32_t segment)
{
    gt_definitions_reset(&reader->definitions);
    gt_names_forget(&reader->names);
    reader->generation++;
    reader->segment = segment;
    reader->definition_chunks = 0;
}

void gt_reader_seek_segment(struct gt_reader *reader, size_t index)
{
    const struct gt_trace *trace = reader->trace;
    bool is_last = index + 1 == gt_trace_segment_count(trace);
    reader->scanner.offset =
        index ? gt_trace_segment(trace, index)->offset : sizeof(struct gt_file_header);
    reader->scanner.end =
        is_last ? trace->size : GT_MIN(gt_trace_segment(trace, index + 1)->offset, trace->size);
    reader->scanner.astray = false;
    reader->audit = (struct gt_reader_audit){.damage_before = gt_reader_damaged_places(reader),
                                             .knows_sequence = !index,
                                             .entry = gt_trace_segment(trace, index)};
    start_segment(reader, 0);
}

void gt_reader_catch_up(struct gt_reader *reader)
{
    reader->scanner.end = reader->trace->size;
}

static bool outside_window(const struct gt_reader *reader, struct gt_time_range time)
{
    return reader->has_window &&
           (!time.first || time.first > reader->window.last || time.last < reader->window.first);
}

/* Jumps over the segment that starts at the current chunk, if the window misses all of it. */
static bool skip_segment(struct gt_reader *reader)
{
    size_t low = 0, count = gt_trace_segment_count(reader->trace);
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (gt_trace_segment(reader->trace, middle)->offset <= reader->scanner.header_offset)
            low = middle + 1;
        else
            high = middle;
    }
    bool may_grow = low == count && !reader->trace->finished;
    if (!low || may_grow || !outside_window(reader, gt_trace_segment(reader->trace, low - 1)->time))
        return false;
    reader->scanner.offset =
        low < count ? gt_trace_segment(reader->trace, low)->offset : reader->scanner.end;
    reader->audit.partial = true;
    reader->audit.knows_sequence = false;
    return true;
}

/* For a fault that may only be the echo of one already counted. */
static void suspect_damage(struct gt_reader *reader)
{
    reader->damaged_chunks += gt_reader_damaged_places(reader) == reader->audit.damage_before;
}

/* Notices missing chunks. False for one that comes a second time. */
static bool check_sequence(struct gt_reader *reader)
{
    const struct gt_chunk_header *header = &reader->scanner.header;
    struct gt_reader_audit *audit = &reader->audit;
    if (audit->part_base != reader->scanner.part_base) {
        audit->part_base = reader->scanner.part_base;
        audit->next_sequence = 0;
    }
    if (audit->knows_sequence && header->sequence != audit->next_sequence) {
        suspect_damage(reader);
        if (header->sequence < audit->next_sequence)
            return false;
    }
    audit->knows_sequence = true;
    audit->next_sequence = header->sequence + 1;
    if (header->type == GT_CHUNK_RECORDS) {
        audit->records += header->records;
        audit->lost += header->lost;
    }
    return true;
}

static void check_totals(struct gt_reader *reader)
{
    const struct gt_index *index = &reader->trace->index;
    struct gt_reader_audit *audit = &reader->audit;
    if (!reader->trace->finished || audit->partial || audit->done)
        return;
    audit->done = true;
    if (audit->entry ? audit->records != audit->entry->records
                     : audit->records != index->records || audit->lost != index->lost)
        suspect_damage(reader);
}

static bool load_payload(struct gt_reader *reader)
{
    bool sound = gt_scanner_payload(&reader->scanner, &reader->payload);
    reader->damaged_chunks += !sound;
    return sound;
}

static bool read_definitions(struct gt_reader *reader)
{
    bool sound =
        gt_scanner_payload(&reader->scanner, &reader->payload) &&
        gt_definitions_read(&reader->definitions, reader->zstd, gt_view_of(&reader->payload));
    reader->damaged_chunks += !sound;
    reader->definition_chunks = sound ? reader->definition_chunks + 1 : DEFINITIONS_BROKEN;
    return sound;
}

/* Moves to the next definitions chunk, having read it, or to the next usable records chunk. */
static bool advance(struct gt_reader *reader)
{
    const struct gt_chunk_header *header = &reader->scanner.header;
    while (gt_scanner_next(&reader->scanner)) {
        if (!check_sequence(reader))
            continue;
        if (header->type == GT_CHUNK_METADATA || header->type == GT_CHUNK_CLOSING ||
            header->type == GT_CHUNK_SYMBOLS)
            load_payload(reader);
        if (header->type != GT_CHUNK_DEFINITIONS && header->type != GT_CHUNK_RECORDS)
            continue;
        if (reader->has_window && !reader->keeps_ranges && skip_segment(reader))
            continue;
        if (header->segment != reader->segment)
            start_segment(reader, header->segment);
        if (header->definitions != reader->definition_chunks) {
            suspect_damage(reader);
            reader->definition_chunks = DEFINITIONS_BROKEN;
        } else if (header->type == GT_CHUNK_RECORDS || read_definitions(reader)) {
            return true;
        }
    }
    check_totals(reader);
    return false;
}

static size_t count_records(const struct gt_block *block)
{
    size_t records = 0;
    for (unsigned i = 0; i < block->group_count; i++)
        if (block->groups[i].layout->category != GT_CATEGORY_NOTE)
            records += block->groups[i].rows.count;
    return records;
}

bool gt_reader_is_outside_window(const struct gt_reader *reader)
{
    return outside_window(reader, reader->scanner.header.time);
}

static bool is_wanted(const struct gt_reader *reader)
{
    for (unsigned i = 0; reader->keeps_ranges && i < reader->definitions.layout_count; i++)
        if (gt_layout_is_range(reader->definitions.layouts[i]))
            return true;
    return !gt_reader_is_outside_window(reader);
}

static bool open_block(struct gt_reader *reader)
{
    bool wanted[GT_MAX_LAYOUTS];
    for (unsigned i = 0; reader->wants && i < reader->definitions.layout_count; i++)
        wanted[i] = reader->wants(reader->wants_context, reader->definitions.layouts[i]);
    return gt_block_open_some(&reader->block, &reader->definitions, reader->zstd,
                              gt_view_of(&reader->payload), reader->wants ? wanted : NULL);
}

struct gt_block *gt_reader_next(struct gt_reader *reader)
{
    const struct gt_chunk_header *header = &reader->scanner.header;
    while (advance(reader)) {
        if (header->type != GT_CHUNK_RECORDS || !is_wanted(reader) || !load_payload(reader))
            continue;
        if (open_block(reader) && count_records(&reader->block) == header->records)
            return &reader->block;
        gt_reader_reject_block(reader);
    }
    return NULL;
}

bool gt_reader_next_definitions(struct gt_reader *reader)
{
    while (advance(reader))
        if (reader->scanner.header.type == GT_CHUNK_DEFINITIONS)
            return true;
    return false;
}

bool gt_reader_visit_layouts(struct gt_reader *reader,
                             bool (*visit)(void *context, const struct gt_layout *layout),
                             void *context)
{
    unsigned seen = 0;
    for (uint64_t generation = 0; gt_reader_next_definitions(reader);) {
        seen = generation == reader->generation ? seen : 0;
        generation = reader->generation;
        while (seen < reader->definitions.layout_count)
            if (!visit(context, reader->definitions.layouts[seen++]))
                return false;
    }
    return true;
}

bool gt_reader_segment_has(struct gt_reader *reader, size_t index, const char *kind)
{
    gt_reader_seek_segment(reader, index);
    while (gt_reader_next_definitions(reader))
        for (unsigned i = 0; i < reader->definitions.layout_count; i++)
            if (!strcmp(reader->definitions.layouts[i]->name, kind))
                return true;
    return false;
}

void gt_reader_reject_block(struct gt_reader *reader)
{
    reader->damaged_chunks++;
}

uint64_t gt_reader_damaged_places(const struct gt_reader *reader)
{
    return reader->damaged_chunks + reader->scanner.damaged_places;
}
