/* An open trace: a file, or a rotated set of them. Unless it is followed, it does not change once
 * open, so readers on several threads can share it. */
#pragma once

#include "decode/scanner.h"
#include "writer/format/index.h"
#include "writer/format/metadata.h"

struct gt_intake;
struct gt_set;
struct gt_symbols;

/* decode/stacks fills it when first asked. Copies of a trace share it. */
struct gt_symbol_slot {
    struct gt_symbols *symbols;
    void (*destroy)(struct gt_symbols *symbols);
};

struct gt_trace {
    char *path;
    struct gt_storage storage;
    struct gt_set *set;          /* NULL for a single file */
    struct gt_symbol_slot *slot; /* NULL if memory ran out, and nothing is then named */
    uint64_t size;
    unsigned major, minor;
    struct gt_metadata metadata;
    struct gt_index index; /* from the closing chunk, or else from the chunks' headers */
    bool finished;         /* it has a closing chunk */

    uint64_t damaged_places; /* what readers do not see: file headers, metadata, parts */
    uint64_t wrong_clock;    /* records that gt_trace_settle_clock left out of `index.time` */
    struct gt_scanner indexer;
};

struct gt_error {
    char text[200]; /* the cause, without the file's name */
};

/* Sets the cause, and returns false. */
bool gt_fail(struct gt_error *error, const char *format, ...) GT_PRINTF(2);

/* False if the file cannot be read or is not a trace. A cut or damaged trace opens. "-" is the
 * standard input. A pipe is read to its end, into a temporary file. `path` may also name
 * a rotated set, or a folder with one trace in it. */
bool gt_trace_open(struct gt_trace *trace, const char *path, struct gt_error *error);
/* The same, but an empty file is an unfinished trace: one rank's full disk must not hide a job. */
bool gt_trace_open_member(struct gt_trace *trace, const char *path, struct gt_error *error);
/* As gt_trace_open, for an intake that is open, and stays the caller's to close. */
bool gt_trace_open_intake(struct gt_trace *trace, const char *path, struct gt_intake *intake,
                          struct gt_error *error);
/* The same for a regular file that is already open. The trace owns `descriptor` either way. */
bool gt_trace_adopt(struct gt_trace *trace, const char *path, int descriptor,
                    struct gt_error *error);
/* Takes in a file that has grown to `size`. Its start time stays, once it has one. False when
 * memory runs out. */
bool gt_trace_grow(struct gt_trace *trace, uint64_t size);
/* Closes its files but keeps what is known of them. A set can still be read, more slowly. */
void gt_trace_let_go(struct gt_trace *trace);
void gt_trace_close(struct gt_trace *trace);
/* fstat of its file, or of its newest part. */
bool gt_trace_stat(const struct gt_trace *trace, struct stat *status);

/* For its chunks from `offset` on. */
static inline struct gt_scanner gt_trace_scanner(const struct gt_trace *trace, uint64_t offset)
{
    return (struct gt_scanner){.storage = trace->storage, .offset = offset, .end = trace->size};
}

static inline size_t gt_trace_segment_count(const struct gt_trace *trace)
{
    return GT_ITEM_COUNT(&trace->index.segments, struct gt_segment_entry);
}

static inline const struct gt_segment_entry *gt_trace_segment(const struct gt_trace *trace,
                                                              size_t index)
{
    return &GT_ITEMS(&trace->index.segments, struct gt_segment_entry)[index];
}

/* `damaged_places` is what reading it found. */
bool gt_trace_is_complete(const struct gt_trace *trace, uint64_t damaged_places);
/* Appends why it is not, as in "unfinished (...); 12 records lost". */
void gt_trace_explain(const struct gt_trace *trace, uint64_t damaged_places, struct gt_bytes *out);
