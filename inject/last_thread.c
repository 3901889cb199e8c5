#include "inject/last_thread.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "writer/base/thread.h"
#include "writer/base/units.h"

static constexpr uint64_t PERIOD = 250 * GT_MILLISECOND;

/* Neither question takes a descriptor, which the program could notice. */
static bool main_thread_has_ended(void)
{
    char target;
    return readlink("/proc/self/exe", &target, 1) < 0 && errno == ENOENT;
}

static bool only_ours_are_left(void)
{
    /* The folder has a link for each thread, the ended main one too, and two of its own. */
    struct stat threads;
    unsigned ours = gt_threads_running();
    return main_thread_has_ended() && !stat("/proc/self/task", &threads) &&
           threads.st_nlink == ours + 3 && ours == gt_threads_running();
}

static void *watch(void *)
{
    while (!only_ours_are_left())
        gt_sleep(PERIOD);
    exit(0);
}

void gt_watch_for_last_thread(void)
{
    gt_thread_start_detached("gtrace-last", watch, NULL);
}
