#include "inject/flusher.h"

static void *run(void *argument)
{
    struct gt_flusher *flusher = argument;
    for (uint64_t due = gt_now() + flusher->period; !gt_wait_until(&flusher->stop, due);) {
        due = gt_now() + flusher->period;
        flusher->tick();
    }
    flusher->finish();
    sem_post(&flusher->finished);
    return NULL;
}

int gt_flusher_start(struct gt_flusher *flusher)
{
    sem_init(&flusher->stop, 0, 0);
    sem_init(&flusher->finished, 0, 0);
    return gt_thread_start_detached("gtrace-flush", run, flusher);
}

bool gt_flusher_finish(struct gt_flusher *flusher, uint64_t deadline)
{
    sem_post(&flusher->stop);
    return gt_wait_until(&flusher->finished, deadline);
}
