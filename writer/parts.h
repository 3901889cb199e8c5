/* The files of a rotated trace: their names, and which to delete. Single-threaded. */
#pragma once

#include "writer/file.h"

struct gt_parts {
    char base[PATH_MAX]; /* the name that the set stands for, such as "trace.2.gtrace" */
    unsigned sibling;    /* the number in that; it only rises, so a later set sorts later */
    bool is_named;       /* a part has been created under `base` */
    char set[33];
    unsigned count;          /* in this set so far */
    struct gt_bytes written; /* the finished parts that may be deleted, oldest first */
};

/* Creates the set's next part. The first one takes the first sibling of `path` that no trace or
 * set has. Failure shows in `file->error`. */
void gt_parts_create(struct gt_parts *parts, struct gt_file *file, const char *path,
                     struct gt_bytes *metadata);
/* Notes a part that has been closed, for gt_parts_prune. */
void gt_parts_remember(struct gt_parts *parts, const struct gt_file *file);
/* Deletes all but the newest `keep` of those, sparing any that someone has replaced or changed. */
void gt_parts_prune(struct gt_parts *parts, size_t keep);
