/* Writes a job in other tools' formats, streaming. */
#pragma once

#include "decode/export/format_list.h"
#include "decode/ranks/align.h"

struct gt_export_file {
    const char *path; /* NULL if it is not a regular file */
    int descriptor;   /* the export closes it */
};

enum gt_weight {
    GT_WEIGHT_GPU,
    GT_WEIGHT_CPU,
    GT_WEIGHT_ANY, /* the first of them that the job has stacks for */
};

/* Set the members down to `create`, and zero the rest. */
struct gt_export {
    struct gt_job *job; /* its query holds only range patterns, but for stacks all filters */
    const struct gt_label **process_names;
    const struct gt_clock_fit *clocks; /* by process */
    struct gt_filter filter;           /* its window is on the common clock */
    struct gt_bytes devices;           /* uint64_t */
    uint64_t part_size;                /* 0 for no split */
    enum gt_weight weight;             /* of stacks */
    bool with_lines;                   /* in folded stacks */
    /* An empty file for the next part. `process` is NULL if the file is the whole job's. */
    struct gt_export_file (*create)(const struct gt_process *process);

    uint64_t records; /* written */
    uint64_t untimed; /* chosen, but with no place on a timeline */
    bool shortened_stacks;
    bool failed;
    struct gt_error error;
};

#define GT_DECLARE_EXPORT(function, ...) void function(struct gt_export *export);
GT_EXPORT_FORMATS(GT_DECLARE_EXPORT)

/* Keeps the first cause. */
static inline void gt_export_fail(struct gt_export *export, const char *cause)
{
    if (!export->failed)
        gt_fail(&export->error, "%s", cause);
    export->failed = true;
}

/* Fails the export unless `fine`, which it returns. */
static inline bool gt_export_has_memory(struct gt_export *export, bool fine)
{
    if (GT_UNLIKELY(!fine))
        gt_export_fail(export, "out of memory");
    return fine;
}

static inline void gt_export_progress(const struct gt_export *export, size_t process, size_t done,
                                      size_t count)
{
    const struct gt_job *job = export->job;
    if (job->progress)
        job->progress(((double)process + (double)done / (double)count) / (double)gt_job_size(job));
}
