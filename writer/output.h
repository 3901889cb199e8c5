/* The I/O thread. Its bounded queue of finished chunks rides out a stalled disk. */
#pragma once

#include "writer/base/thread.h"
#include "writer/file.h"

struct gt_output_options {
    const char *path; /* absolute, as the program may change folder */
    /* Called on the I/O thread when the file has been created, and when writing first fails. */
    void (*on_change)(const struct gt_file *file);
};

struct gt_output {
    struct gt_output_options options;
    struct gt_file file;
    pthread_t thread;

    pthread_mutex_t lock; /* guards the rest; never held during I/O */
    pthread_cond_t changed;
    struct gt_queued_chunk *head, *tail;
    size_t queued_bytes;
    struct gt_bytes metadata; /* a payload, for the next file */
    bool created;             /* a file is made for the first chunk */
    bool closing;
};

/* `output` is zeroed, and what `options` points to outlives it. Returns 0 or a negative errno. */
int gt_output_start(struct gt_output *output, const struct gt_output_options *options);
/* A gt_chunk_sink. Waits while the queue is full. */
void gt_output_push(void *output, const struct gt_chunk_header *header, const void *payload);
/* Copies the payload that files start with. False if the current file has been made already. */
bool gt_output_set_metadata(struct gt_output *output, struct gt_view metadata);
/* Writes everything and closes the file, if there is one: false if not. `output->file` stays
 * readable until the next chunk, which starts a new file. For the thread that pushes. */
bool gt_output_end_file(struct gt_output *output, bool cut_off);
/* Ends the thread, after the last file has been ended. */
void gt_output_stop(struct gt_output *output);
