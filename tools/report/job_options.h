/* FILE... and the options that choose part of a job, as an argp child. */
#pragma once

#include "decode/analysis/job.h"
#include "tools/filter_options.h"

struct gt_job_options {
    char **paths;
    int path_count;
    struct gt_filter_options filter;
    struct gt_filter ranges;
    struct gt_bytes devices; /* uint64_t */
};

/* Its input is a zeroed struct gt_job_options. */
extern const struct argp gt_job_argp;

/* Starts the job with all of the files, or dies. `query` takes over the ranges. */
void gt_open_job(struct gt_job *job, struct gt_query *query, const struct gt_job_options *options);
