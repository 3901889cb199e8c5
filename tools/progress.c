#include "tools/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "writer/base/thread.h"
#include "writer/base/units.h"

#define FIRST_DELAY (500 * GT_MILLISECOND)
#define PERIOD (100 * GT_MILLISECOND)
#define ERASE "\033[K"
/* The cursor goes back, so that an error message, which is always longer, covers the line. */
#define LINE_END ERASE "\r"

static uint64_t due;
static bool shown;

static bool is_due(void)
{
    uint64_t now = gt_now();
    due = due ? due : now + FIRST_DELAY;
    if (now < due)
        return false;
    due = now + PERIOD;
    shown = true;
    return true;
}

void gt_progress_show(double share_done)
{
    static double last_share;
    static unsigned pass = 1;
    pass += share_done < last_share;
    last_share = share_done;
    if (is_due())
        fprintf(stderr, "Reading, pass %u: %.0f%%" LINE_END, pass, 100 * share_done);
}

void gt_progress_count(const char *verb, uint64_t records)
{
    if (isatty(STDERR_FILENO) && is_due())
        fprintf(stderr, "%s %s records" LINE_END, verb, gt_show_count(records).text);
}

void gt_progress_yield(void)
{
    if (shown)
        fputs(ERASE, stderr);
    shown = false;
    due = 0;
}
