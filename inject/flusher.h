/* The flush timer. It has its own thread because a source's flush can block, and for the same
 * reason it runs the source's last flush while the exiting thread waits with a deadline. */
#pragma once

#include "writer/base/thread.h"

struct gt_flusher {
    uint64_t period;
    void (*tick)(void);
    void (*finish)(void);
    sem_t stop, finished;
};

/* Set the first three members first. Returns 0 or a negative errno. */
int gt_flusher_start(struct gt_flusher *flusher);
/* Has `finish` run. False if it has not returned by the deadline. */
bool gt_flusher_finish(struct gt_flusher *flusher, uint64_t deadline);
