/* Reads a trace block by block, in flat memory. One thread uses a reader at a time. */
#pragma once

#include "decode/names.h"
#include "decode/scanner.h"
#include "decode/trace.h"
#include "writer/format/block.h"

struct gt_reader {
    const struct gt_trace *trace;
    /* Blocks with no timed record in this range are skipped unread. Set it before reading. */
    struct gt_time_range window;
    bool has_window;
    bool keeps_ranges; /* but not where there may be ranges, as an open one has no end to go by */
    /* If set, only the groups of layouts that it accepts may be unpacked, which is faster. */
    bool (*wants)(const void *context, const struct gt_layout *layout);
    const void *wants_context;

    struct gt_block block;
    struct gt_definitions definitions;
    struct gt_names names;
    /* Changes whenever `definitions` starts over, so whatever is cached by id must go. */
    uint64_t generation;

    struct gt_scanner scanner;
    uint32_t segment, definition_chunks;
    uint64_t damaged_chunks;
    /* What was seen, to hold against what the chunks and the index say should be there. */
    struct gt_reader_audit {
        uint64_t records, lost, damage_before, part_base;
        uint32_t next_sequence;
        bool knows_sequence, partial, done;
        const struct gt_segment_entry *entry; /* NULL when reading the whole trace */
    } audit;
    ZSTD_DCtx *zstd;
    struct gt_bytes payload;
};

/* Starts at the beginning of the trace. NULL when memory runs out. */
struct gt_reader *gt_reader_create(const struct gt_trace *trace);
void gt_reader_destroy(struct gt_reader *reader);
/* Limits the reader to one of the trace's segments, and starts at its beginning. */
void gt_reader_seek_segment(struct gt_reader *reader, size_t index);
/* Lets a reader of a whole trace go on into what gt_trace_grow has added. */
void gt_reader_catch_up(struct gt_reader *reader);

/* The next sound block, valid until the next call, or NULL at the end. */
struct gt_block *gt_reader_next(struct gt_reader *reader);
/* Whether the current block has no timed record in the window. */
bool gt_reader_is_outside_window(const struct gt_reader *reader);
/* Reads on to the next definitions without opening any block. False at the end. */
bool gt_reader_next_definitions(struct gt_reader *reader);
/* Shows `visit` each layout that is yet to come, again in each segment. It stops at a false. */
bool gt_reader_visit_layouts(struct gt_reader *reader,
                             bool (*visit)(void *context, const struct gt_layout *layout),
                             void *context);
/* Whether a segment defines this kind. It leaves the reader somewhere in that segment. */
bool gt_reader_segment_has(struct gt_reader *reader, size_t index, const char *kind);
/* Counts the current block as damaged, for when a part of it would not unpack. */
void gt_reader_reject_block(struct gt_reader *reader);
uint64_t gt_reader_damaged_places(const struct gt_reader *reader);
