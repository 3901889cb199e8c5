/* Makes a file or a pipe readable by offset: what comes from a pipe is spooled to a file. */
#pragma once

#include "decode/trace.h"

/* A file with a damaged header is taken for a trace if it has a whole chunk this early. */
#define GT_INTAKE_PROOF_BYTES GT_MIB(1)

struct gt_intake {
    int file; /* for a pipe, -1 until gt_intake_start */
    int pipe; /* -1 for a regular file, and once the pipe has ended */
    uint64_t spooled;
};

enum gt_spool {
    GT_SPOOL_DISK,
    GT_SPOOL_MEMORY, /* for those who discard what they have read */
};

/* "-" is the standard input. Call gt_intake_close whether it works or not. */
bool gt_intake_open(struct gt_intake *intake, const char *path, struct gt_error *error);
void gt_intake_close(struct gt_intake *intake);

/* Of a pipe, spools enough to tell whether it holds a trace. */
bool gt_intake_start(struct gt_intake *intake, enum gt_spool spool, struct gt_error *error);
/* Waits for the pipe, and spools what it has. A signal ends the wait. */
bool gt_intake_pull(struct gt_intake *intake, struct gt_error *error);
/* Frees the part of a spool that lies before `offset`. */
void gt_intake_discard(const struct gt_intake *intake, uint64_t offset);
/* A descriptor of the file that outlives `intake`, or -1. */
int gt_intake_share(const struct gt_intake *intake);
