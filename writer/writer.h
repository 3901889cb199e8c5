/* The path from a source's buffers to the file: pool, ring, writer thread, I/O thread.
 * Everything is thread-safe. A writer lives until the process ends, and stays safe to call after
 * it is closed. */
#pragma once

#include "writer/notebook.h"
#include "writer/output.h"
#include "writer/pool.h"

struct gt_writer;

struct gt_writer_options {
    struct gt_output_options output;
    size_t buffer_size;
    size_t memory_cap;   /* for buffers that wait for the writer */
    bool drop_when_full; /* at the cap, lose records at once instead of waiting */
    uint64_t flush_period;
    uint64_t part_size, part_time; /* with `output.in_parts`, when to begin the next; 0 for never */
    bool descriptions_are_activity; /* so they are enough to create the file */
};

struct gt_writer_totals {
    struct gt_output_totals output;
    uint64_t untimed_work;
};

/* NULL, with errno set, on failure. */
struct gt_writer *gt_writer_start(const struct gt_writer_options *options);

/* A zeroed buffer. With one free, this makes no allocation or system call and takes no lock. At
 * the memory cap it waits while the writer makes progress. NULL only if memory has run out. */
struct gt_buffer *gt_writer_lend(struct gt_writer *writer);
/* The same for a source with buffering of its own, which can outrun the writer for good. It waits
 * once such buffers take an eighth of the cap: a longer queue would only put the wait off. */
struct gt_buffer *gt_writer_lend_rationed(struct gt_writer *writer);
/* The lent buffer that starts at `data`, to be submitted next. NULL if `data` is not one. */
struct gt_buffer *gt_writer_take_back(struct gt_writer *writer, const uint8_t *data);
/* Copies what the records point to, and queues the buffer. Never waits. */
void gt_writer_submit(struct gt_writer *writer, struct gt_buffer *buffer);
/* The same for a buffer whose pointer fields already hold ids in its own `strings`. */
void gt_writer_submit_captured(struct gt_writer *writer, struct gt_buffer *buffer,
                               uint64_t records);

/* Copies the payload that files start with. False if the current file has been made already. */
bool gt_writer_set_metadata(struct gt_writer *writer, struct gt_view metadata);
/* Has everything submitted so far written, without waiting for that. */
void gt_writer_flush(struct gt_writer *writer);
struct gt_notebook *gt_writer_notebook(struct gt_writer *writer);
/* Records are missing and cannot be counted: the trace will not be called complete. */
void gt_writer_cut_off(struct gt_writer *writer);

/* Writes the rest and closes the file, however long that takes. Later records start a new one.
 * One caller at a time. */
void gt_writer_end_file(struct gt_writer *writer, struct gt_writer_totals *totals);
/* The same, for good. False if that is not done by the deadline. Call once. */
bool gt_writer_close(struct gt_writer *writer, uint64_t deadline, struct gt_writer_totals *totals);
