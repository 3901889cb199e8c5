/* libgtdecode: reads .gtrace files, on any Linux machine.
 *
 * A handle is used by one thread at a time. Functions that take a record act on the one that
 * gtdecode_next last moved to, and what they return is valid until the next move. */
#ifndef GTDECODE_H
#define GTDECODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct gtdecode;

/* NULL on failure, with the cause in `error` if that is not NULL. A trace that was cut short or
 * damaged opens, and yields what is whole. */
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
/* A string field's text or an enum field's word, NUL-terminated. NULL if there is none. */
const char *gtdecode_text(struct gtdecode *trace, const char *field);
/* The record's name, demangled if it is a C++ symbol. NULL if it has none. */
const char *gtdecode_demangled(struct gtdecode *trace);
/* The record as its source wrote it, except that pointers are ids or zero. */
const void *gtdecode_bytes(const struct gtdecode *trace, size_t *size);
/* True if the record was the last in the buffer that its source delivered. */
bool gtdecode_ends_buffer(const struct gtdecode *trace);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
