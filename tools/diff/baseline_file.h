/* A side as a JSON file; docs/ci.md describes it. */
#pragma once

#include "tools/diff/side.h"

#define GT_BASELINE_FORMAT "gtrace-baseline"
enum {
    GT_BASELINE_VERSION = 1
};

void gt_baseline_write(struct gt_bytes *out, const struct gt_side *side);
/* `side` is zeroed. Dies on bad input. */
void gt_baseline_read(struct gt_side *side, const char *path);
