#pragma once

#include "decode/analysis/job.h"
#include "tools/diff/side.h"

/* Gives each kernel the line that launched most of its time in `run`, if that has stacks. */
void gt_name_callers(struct gt_side *side, struct gt_job *run);
