/* Turns a command's FILE arguments into a job. */
#pragma once

#include "decode/analysis/job.h"

/* Adds a trace, or the traces in a folder; one that the job has already is skipped. Dies if it
 * cannot. */
void gt_add_traces(struct gt_job *job, const char *path);
/* "rank 3" where that tells all processes apart, or else file names. The caller frees the array. */
const struct gt_label **gt_name_processes(struct gt_job *job);
/* Running a job again leaves its traces beside the old ones, and a folder then holds both. */
void gt_mention_separate_runs(const struct gt_job *job);
