#pragma once

#include <limits.h>
#include <stdint.h>

/* What became of a file. */
struct gt_outcome {
    uint64_t records;
    uint64_t whole;
    char path[PATH_MAX]; /* empty if there was no activity, so no file */
};
