/* Appends chunks to a trace file, which is valid after each of them. Single-threaded. */
#pragma once

#include <limits.h>

#include "writer/descriptor.h"
#include "writer/format/index.h"

struct gt_file {
    char path[PATH_MAX]; /* the name that the file got */
    struct gt_descriptor handle;
    uint64_t size;
    uint32_t sequence;
    struct gt_index index; /* of what was written */
    int error;             /* the errno that ended writing, or 0 */
    uint64_t unwritten;    /* records, and noted losses, that came after the error */
};

/* Creates the folders above `path`, which it changes and restores. */
void gt_make_parents(char *path);
/* Creates `path` and any folders above it. An existing file is left alone, and the next free
 * sibling name is used; a pipe or device is written to. Failure shows in `file->error`. */
void gt_file_create(struct gt_file *file, const char *path, struct gt_view metadata);
/* The same with no other name: an existing file gives EEXIST. */
void gt_file_create_exactly(struct gt_file *file, const char *path, struct gt_view metadata);
/* Stands for a file that could not be created, and counts what is appended as unwritten. */
void gt_file_fail(struct gt_file *file, const char *path, int error);
/* Whether `path` is a pipe or a device, which is written to as it is. */
bool gt_is_stream(const char *path);
void gt_file_append(struct gt_file *file, const struct gt_chunk_header *header,
                    const void *payload);
/* `cut_off` says that records are missing which no loss note counts. Totals stay readable. */
void gt_file_close(struct gt_file *file, bool cut_off);
