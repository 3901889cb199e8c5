/* Counts the records of a large import on the progress line. */
#pragma once

#include "tools/progress.h"

static inline void gt_import_progress(const char *verb, uint64_t records)
{
    enum {
        RECORDS_PER_UPDATE = 1 << 14
    };
    if (!(records % RECORDS_PER_UPDATE))
        gt_progress_count(verb, records);
}
