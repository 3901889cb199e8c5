/* Boils the measures of a side's runs down to what a baseline can hold. */
#pragma once

#include "tools/diff/measure.h"

/* Fills in all of the side's numbers and names. `runs` has `side->runs` members. */
void gt_digest(struct gt_side *side, const struct gt_measures *runs);
