/* libgtdecode: reads .gtrace files, on any Linux machine, a record at a time or as Arrow tables. */
#ifndef GTDECODE_H
#define GTDECODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "gtdecode_arrow.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* Records. A handle is used by one thread at a time. Functions that take a record act on the one
 * that gtdecode_next last moved to, and what they return is valid until the next move. */
struct gtdecode;

/* `path` is a file or a rotated set. NULL on failure, with the cause in `error` if that is not
 * NULL. A trace that was cut short or damaged opens, and yields what is whole. */
struct gtdecode *gtdecode_open(const char *path, char *error, size_t error_size);
/* Accepts NULL. */
void gtdecode_close(struct gtdecode *trace);

/* A fact such as "program", "host", "pid" or "rank", or NULL. */
const char *gtdecode_metadata(const struct gtdecode *trace, const char *key);
/* How many records capture counted as lost. */
uint64_t gtdecode_lost(const struct gtdecode *trace);
/* False if the trace is unfinished or lossy, or if damage has been met so far. */
bool gtdecode_is_complete(const struct gtdecode *trace);

/* Moves to the next record, in the order captured. False at the end. */
bool gtdecode_next(struct gtdecode *trace);

/* The record's kind, such as "concurrent_kernel". */
const char *gtdecode_kind(const struct gtdecode *trace);
/* True for gtrace's own notes: the kinds loss, stall, warning and clock. */
bool gtdecode_is_note(const struct gtdecode *trace);
/* Reads a numeric field; signed ones are sign-extended. False if the record has no such field. */
bool gtdecode_number(const struct gtdecode *trace, const char *field, uint64_t *value);
/* A string field's text, an enum field's word, or a stack as "f (a.c:3) <- main (a.c:9)",
 * NUL-terminated. NULL if there is none. */
const char *gtdecode_text(struct gtdecode *trace, const char *field);
/* The record's name, demangled if it is a C++ symbol. NULL if it has none. */
const char *gtdecode_demangled(struct gtdecode *trace);
/* The record as its source wrote it, except that pointers are ids or zero. */
const void *gtdecode_bytes(const struct gtdecode *trace, size_t *size);
/* True if the record was the last in the buffer that its source delivered. */
bool gtdecode_ends_buffer(const struct gtdecode *trace);

/* Tables. A job is one or more traces, as they were when it was opened. It does not change, so
 * threads may share it, and it keeps no file open. What it returns lasts until it is closed. */
struct gtdecode_job;

/* Later versions may add members at the end. */
struct gtdecode_file {
    const char *path;            /* absolute */
    const char *problem;         /* why the trace is not complete, or NULL if it is */
    const char *const *metadata; /* key, value, key, value..., NULL */
    uint64_t records, lost;
    size_t segments; /* parts of about a million records that can be read alone */
    int32_t rank;    /* 0 if the trace names none */
};

struct gtdecode_query {
    size_t size;                /* sizeof(struct gtdecode_query), so that it can grow */
    const char *kind;           /* exactly as gtdecode_job_kind gives it */
    const char *const *columns; /* ends with NULL; NULL for all of them */
    unsigned threads;           /* 0 for one per processor, up to 16 */
};

/* Calls `found` with each trace that `path` means, without opening any: those in it if it is a
 * folder, and else itself. A rotated set is one trace, under the name that its parts share. */
bool gtdecode_job_list(const char *path, void (*found)(void *context, const char *trace),
                       void *context, char *error, size_t error_size);
/* Each path is a file, a rotated set or a folder of those. Verifies every checksum, so that damage
 * is known before any table is read. NULL if a file is no readable trace, with its name and the
 * cause in `error` if that is not NULL. */
struct gtdecode_job *gtdecode_job_open(const char *const *paths, size_t count, char *error,
                                       size_t error_size);
/* The same for one segment of one trace, to share a large trace out among processes. */
struct gtdecode_job *gtdecode_job_open_segment(const char *path, size_t segment, char *error,
                                               size_t error_size);
/* Accepts NULL. The job's streams stay usable. */
void gtdecode_job_close(struct gtdecode_job *job);

/* The files in order of rank, and the kinds of record in them. NULL past the last. */
const struct gtdecode_file *gtdecode_job_file(const struct gtdecode_job *job, size_t index);
const char *gtdecode_job_kind(const struct gtdecode_job *job, size_t index);

/* Makes `out` yield one kind's records, by file and then in the order captured. No batch spans
 * two files. The caller releases the stream, and each batch, in any order. False, with the cause
 * in `error`, if there is no such kind or column. Decoding starts at the first `get_next`, which
 * fails with EIO if a file has since been removed or damaged, or with ENOMEM. */
bool gtdecode_job_stream(struct gtdecode_job *job, const struct gtdecode_query *query,
                         struct ArrowArrayStream *out, char *error, size_t error_size);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
