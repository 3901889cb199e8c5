/* Subscribes to CUPTI. Where it lets several tools in at once (CUDA 13.3), each must use only the
 * calls that name the subscriber, so those take the place of the older ones in struct gt_cupti. */
#pragma once

#include <stdbool.h>

#include "inject/cupti/api.h"

/* Sets `cupti->subscriber` and `cupti->shared`, and returns a CUptiResult. */
int gt_cupti_subscribe(struct gt_cupti *cupti, bool share, gt_cupti_callback *callback);
