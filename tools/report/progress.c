#include "tools/report/progress.h"

#include <stdio.h>

#include "writer/base/thread.h"
#include "writer/base/units.h"

#define FIRST_DELAY (500 * GT_MILLISECOND)
#define PERIOD (100 * GT_MILLISECOND)

static uint64_t due;
static double last_share;
static unsigned pass = 1;
static bool shown;

void gt_progress_show(double share_done)
{
    uint64_t now = gt_now();
    pass += share_done < last_share;
    last_share = share_done;
    due = due ? due : now + FIRST_DELAY;
    if (now < due)
        return;
    fprintf(stderr, "\r\033[KReading, pass %u: %.0f%%", pass, 100 * share_done);
    due = now + PERIOD;
    shown = true;
}

void gt_progress_yield(void)
{
    if (shown)
        fputs("\r\033[K", stderr);
    shown = false;
    due = 0;
}
