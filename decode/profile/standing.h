/* Tells the user's own code from what lies between it and the GPU. */
#pragma once

#include "decode/filter.h"
#include "decode/stacks/frames.h"

/* From least to most worth naming as the origin of a launch or a sample. */
enum gt_standing {
    GT_PLUMBING,     /* the GPU's runtime, the C library, the interpreter and gtrace */
    GT_FRAMEWORK,    /* PyTorch, cuBLAS, the standard libraries and the like */
    GT_UNNAMED_CODE, /* the user's, unless it is a runtime that was linked in */
    GT_USER_CODE,
};

/* What is unknown is "". Whatever matches a pattern of `skipped`, if given, is a framework. */
enum gt_standing gt_standing_of(const char *function, const char *file, const char *module,
                                const struct gt_filter *skipped);
