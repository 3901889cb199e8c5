/* Bounds how long records stay inside CUPTI. An unforced flush skips a buffer with unfinished
 * work, which on a busy GPU is always the current one, so each buffer is limited to the records
 * that its thread makes in about half a flush period. */
#pragma once

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

struct gt_pacing {
    pthread_key_t key; /* the value is the thread's state itself, so nothing is allocated */
    uint64_t target_ms;
};

bool gt_pacing_init(struct gt_pacing *pacing, uint64_t flush_period);
/* The record limit for the buffer that the calling thread is about to get. `crowded` says that
 * CUPTI holds so many buffers that memory matters more. */
size_t gt_pacing_next_limit(const struct gt_pacing *pacing, size_t buffer_size, bool crowded);
