/* Subscribes to CUPTI. Where it lets several tools in at once (CUDA 13.3), each must use only the
 * calls that name the subscriber, so those take the place of the older ones in struct gt_cupti. */
#pragma once

#include "inject/cupti/api.h"

enum gt_sharing {
    GT_SHARE_NEVER,
    GT_SHARE_IF_TAKEN, /* only where another tool came first */
    GT_SHARE_IF_POSSIBLE
};

/* Sets `cupti->subscriber` and `cupti->shared`, and returns a CUptiResult. */
int gt_cupti_subscribe(struct gt_cupti *cupti, enum gt_sharing sharing,
                       gt_cupti_callback *callback);
