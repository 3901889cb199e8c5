/* Whether a run is fit to be judged, and on what it was recorded. */
#pragma once

#include "tools/diff/measure.h"

/* Adds the run's flaws to the side's. The first run sets the side's GPUs and settings. */
void gt_check_fitness(struct gt_side *side, const char *path, const struct gt_job *job,
                      struct gt_measures *measures);
