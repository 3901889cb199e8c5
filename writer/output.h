/* The I/O thread. Its bounded queue of finished chunks rides out a stalled disk. It has a table of
 * descriptors to itself where the kernel allows, so it cannot print. */
#pragma once

#include "writer/base/thread.h"
#include "writer/parts.h"

struct gt_output_options {
    const char *path; /* absolute, as the program may change folder */
    bool in_parts;
    size_t keep_last; /* parts, with the one being written; 0 keeps all */
    /* Called on the I/O thread for a trace's first file, even if that could not be created. */
    void (*on_create)(const struct gt_file *file);
    /* Called from gt_output_report_failure. */
    void (*on_failure)(const char *path, int error);
};

/* What a trace came to, over all of its parts. */
struct gt_output_totals {
    char path[PATH_MAX]; /* of its last file; empty if there was none */
    unsigned parts;      /* 0 unless it is in parts */
    uint64_t records, size;
    uint64_t lost; /* in all, also what the file could not be told */
    int error;     /* the last errno that ended the writing of a file, or 0 */
    bool cut_off;
};

struct gt_output {
    struct gt_output_options options;
    pthread_t thread;
    sem_t *on_news; /* posted when there is a failure to report */
    size_t pushed;  /* the pushing thread's own: bytes for the current file */

    /* The I/O thread's own, while anything is queued. */
    struct gt_file file;
    struct gt_parts parts;
    struct gt_output_totals totals;
    int reported_error;

    pthread_mutex_t lock; /* guards the rest; never held during I/O */
    pthread_cond_t changed;
    struct gt_queued_chunk *head, *tail;
    size_t queued_bytes;
    struct gt_bytes metadata; /* a payload, for the next file */
    bool created;             /* a file is made for the first chunk */
    bool closing;
    int failure;
    char failed_path[PATH_MAX];
};

/* `output` is zeroed, and what `options` points to outlives it. Returns 0 or a negative errno. */
int gt_output_start(struct gt_output *output, const struct gt_output_options *options,
                    sem_t *on_news);
/* Copies the payload that files start with. False if the current file has been made already. */
bool gt_output_set_metadata(struct gt_output *output, struct gt_view metadata);

/* The rest is for one thread. */

/* A gt_chunk_sink. Waits while the queue is full. */
void gt_output_push(void *output, const struct gt_chunk_header *header, const void *payload);
/* Sends later chunks to a new part, without waiting for the disk. */
void gt_output_next_part(struct gt_output *output, bool cut_off);
/* Writes everything and closes the file, if there is one. The next chunk starts a new trace. */
void gt_output_end_trace(struct gt_output *output, bool cut_off, struct gt_output_totals *totals);
/* Calls `on_failure` if writing has failed since the last call. */
void gt_output_report_failure(struct gt_output *output);
/* Ends the thread, after the last trace has been ended. */
void gt_output_stop(struct gt_output *output);
