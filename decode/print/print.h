/* Prints a trace's records as lines, for any kind, from the layouts in the file. */
#pragma once

#include <stdio.h>

#include "decode/filter.h"

enum gt_print_format {
    GT_PRINT_TEXT,
    GT_PRINT_JSONL,
    GT_PRINT_CSV
};

struct gt_print_options {
    enum gt_print_format format;
    const struct gt_filter *filter;
    bool all_fields; /* for text; the other formats always have them */
};

struct gt_print_result {
    uint64_t printed, damaged_places;
    int error; /* an errno, from writing or from memory */
};

struct gt_print_result gt_print_trace(const struct gt_trace *trace,
                                      const struct gt_print_options *options, FILE *out);
