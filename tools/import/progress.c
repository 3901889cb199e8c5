#include "tools/import/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "writer/base/units.h"

enum {
    RECORDS_PER_UPDATE = 1 << 17
};

void gt_import_progress(const char *verb, uint64_t records)
{
    if (records % RECORDS_PER_UPDATE || !isatty(STDERR_FILENO))
        return;
    /* The cursor goes back to the line's start, and every later message is longer than this. */
    fprintf(stderr, "%s %s records\033[K\r", verb, gt_show_count(records).text);
}
