/* What a trace holds, from one pass over it: the facts behind `gtrace info`. */
#pragma once

#include "decode/clocks.h"

/* Counts by name, in order of first appearance. */
struct gt_name_counts {
    struct gt_string_set names;
    struct gt_bytes counts; /* uint64_t */
};

struct gt_census {
    uint64_t records; /* readable ones, notes excluded */
    uint64_t damaged_places;
    uint64_t untimed_work; /* GPU work whose times are missing or backwards */
    uint64_t stalls, stalled_ns;
    struct gt_clock_steps clock_steps;
    struct gt_name_counts kinds, losses, warnings;
    struct gt_string_set devices; /* "0: NVIDIA H100" */
    /* The file's, then that of `metadata` records: each key once, with its last value. */
    struct gt_string_set metadata_keys;
    struct gt_bytes metadata_values; /* struct gt_bytes */
};

/* `census` is zeroed. False when memory runs out. */
bool gt_census_take(struct gt_census *census, const struct gt_trace *trace);
void gt_census_free(struct gt_census *census);
