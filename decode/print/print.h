/* Prints a trace's records as lines, for any kind, from the layouts in the file. */
#pragma once

#include <stdio.h>

#include "decode/clocks.h"
#include "decode/filter.h"
#include "decode/follower.h"

enum gt_print_format {
    GT_PRINT_TEXT,
    GT_PRINT_JSONL,
    GT_PRINT_CSV
};

struct gt_print_options {
    enum gt_print_format format;
    const struct gt_filter *filter;
    bool all_fields;              /* for text; the other formats always have them */
    struct gt_follower *follower; /* of the trace, to print it as it grows; or NULL */
    bool *kinds_found;            /* optional: set for each of the filter's kinds that occurs */
};

struct gt_print_result {
    uint64_t damaged_places;
    struct gt_clock_steps clock_steps;
    int error; /* an errno, from writing or from memory; EMSGSIZE for a line past the limit */
};

#define GT_MAX_LINE_BYTES GT_MIB(64)

/* Prints traces in turn as one output. With more than one, it says which each record is from.
 * `out` is a descriptor. `damaged_places` gets a count for each. */
struct gt_print_result gt_print_traces(const struct gt_trace *traces, size_t count,
                                       const struct gt_print_options *options, int out,
                                       uint64_t *damaged_places);
