/* What a project allows: thresholds, limits and ignores, from an INI file. */
#pragma once

#include "decode/filter.h"
#include "tools/diff/side.h"

/* Thresholds and shares are fractions. */
struct gt_rule {
    double threshold;
    uint64_t limit;
    enum {
        GT_GATE_AUTO,
        GT_GATE_YES,
        GT_GATE_NO
    } gate;
    bool has_threshold, has_limit, ignore;
};

struct gt_kernel_rule {
    struct gt_rule rule;
    const char *pattern;
    struct gt_filter filter;
};

struct gt_budget {
    double threshold, single_run_threshold, min_share;
    struct gt_rule metrics[GT_METRIC_COUNT];
    struct gt_bytes kernels; /* struct gt_kernel_rule; later ones override earlier ones */
    struct gt_heap heap;
};

#define GT_DEFAULT_BUDGET {.threshold = 0.02, .single_run_threshold = 0.07, .min_share = 0.009}

/* Dies on a mistake, naming its line. */
void gt_budget_read(struct gt_budget *budget, const char *path);
void gt_budget_free(struct gt_budget *budget);
