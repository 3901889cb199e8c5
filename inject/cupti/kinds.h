/* GTRACE_KINDS: which activity kinds to enable. */
#pragma once

#include "inject/cupti/layout_tables.h"

struct gt_kind_set {
    bool has[GT_CUPTI_MAX_KINDS];
    bool nvtx; /* gtrace's own NVTX capture, which needs no CUPTI */
};

/* A list that starts with a removal starts from the default. An unknown name gets a line on
 * stderr and is skipped; if nothing is left, the default is used. */
struct gt_kind_set gt_kinds_parse(const char *list);
