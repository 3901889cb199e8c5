/* Fits one process's clock to another's, by collectives that end together on both. */
#pragma once

#include "decode/ranks/align.h"

/* `fit` leads to the clock that `other_fit` leads to, and its error covers `span`. It is zero if
 * the collectives do not settle it. False when memory runs out. */
bool gt_fit_clock(const struct gt_rank *own, struct gt_time_range span, const struct gt_rank *other,
                  const struct gt_clock_fit *other_fit, struct gt_clock_fit *fit);
