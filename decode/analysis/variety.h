/* Keeps an analysis's memory bounded where range names or launch shapes never repeat. */
#pragma once

#include "decode/analysis/job.h"

enum {
    GT_MOST_VARIETY = 100'000
};

/* Call before loading these classes. If the job has more than GT_MOST_VARIETY range names, or
 * kernels by shape, its catalog stops telling them apart, where the query allows that. The outcome
 * depends only on the traces and the query. */
bool gt_limit_variety(struct gt_job *job, unsigned classes);
