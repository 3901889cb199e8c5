/* Puts a job's processes on one clock: that of a reference process, usually its first.
 *
 * Processes of one host share a clock. Hosts are fitted to each other by the ends of their
 * collectives, which all ranks leave together. */
#pragma once

#include "decode/ranks/ranks.h"

enum gt_clock_basis {
    GT_NOT_ALIGNED, /* its times stay as recorded */
    GT_REFERENCE_CLOCK,
    GT_BY_COLLECTIVES,
};

/* From a process's clock to the job's. Zero is "not aligned", which changes no time. */
struct gt_clock_fit {
    enum gt_clock_basis basis;
    int64_t offset;   /* to add, at `origin` */
    uint64_t origin;  /* on the process's own clock */
    double drift;     /* how much the offset grows per nanosecond */
    uint64_t error;   /* a bound on what remains, anywhere in the trace */
    uint64_t matches; /* the collectives that the fit rests on */
};

/* It keeps the order of times, and leaves 0, which means "unknown", alone. */
static inline uint64_t gt_aligned_time(const struct gt_clock_fit *fit, uint64_t time)
{
    double drifted = fit->drift * (double)(int64_t)(time - fit->origin);
    return time ? time + (uint64_t)fit->offset + (uint64_t)(int64_t)drifted : 0;
}

/* Both return a fit for each process, which the caller frees, or NULL when memory runs out. */
struct gt_clock_fit *gt_align_ranks(const struct gt_ranks *ranks);
/* This one reads the job's kernels first, unless it has only one process. */
struct gt_clock_fit *gt_align_job(struct gt_job *job);

/* Appends a sentence on how well they are aligned, without a NUL. True if all are. */
bool gt_explain_alignment(const struct gt_clock_fit *fits, size_t count, struct gt_bytes *out);
