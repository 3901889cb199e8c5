/* Totals by name, for which order does not matter: segments are read in parallel. */
#pragma once

#include "decode/analysis/job.h"
#include "decode/analysis/totals.h"

/* One pass, as part of gt_sum_events. It cannot apply the query's ranges. */
void gt_scan(struct gt_job *job, unsigned classes, unsigned by_shape, struct gt_totals *totals);
