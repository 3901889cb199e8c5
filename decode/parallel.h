/* Spreads work over the processors. */
#pragma once

#include <stddef.h>

enum {
    GT_MAX_WORKERS = 16
};

/* How many threads are worth starting for `tasks` tasks: from 1 to GT_MAX_WORKERS. */
unsigned gt_workers_for(size_t tasks);
/* Calls `work` for each worker below `count`, side by side, and waits for all. Worker 0 runs on
 * the calling thread, and so does any for which no thread can be started. */
void gt_run_workers(unsigned count, void (*work)(void *context, unsigned worker), void *context);
