/* Works on numbered items on several threads, a bounded way ahead of one consumer, which takes
 * them in order. */
#pragma once

#include <pthread.h>
#include <stddef.h>

enum {
    GT_PIPELINE_MAX_THREADS = 64
};

struct gt_pipeline {
    void (*work)(void *context, size_t item, unsigned worker); /* a worker is one thread */
    void *context;
    size_t count;

    pthread_mutex_t lock;
    pthread_cond_t finished, room;
    size_t begun, taken, window;
    bool done[2 * GT_PIPELINE_MAX_THREADS]; /* by item, modulo `window` */
    bool stopping;
    unsigned thread_count, workers_numbered;
    pthread_t threads[GT_PIPELINE_MAX_THREADS];
};

/* Set the first three members and zero the rest. With `threads` 0 it chooses. With one, or if
 * none can be started, the consumer does the work. */
void gt_pipeline_start(struct gt_pipeline *pipeline, unsigned threads);
/* Waits until the next item is done, and returns its number. There must be one. Work then goes on
 * up to twice the number of threads beyond it. */
size_t gt_pipeline_take(struct gt_pipeline *pipeline);
/* Waits for the items that were begun, and begins no more. */
void gt_pipeline_stop(struct gt_pipeline *pipeline);
