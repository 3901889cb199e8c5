/* Empties the threads' rings, when one is filling and twice in each flush period. */
#pragma once

#include "inject/nvtx/thread.h"

extern _Atomic uint16_t gt_nvtx_current_window;

/* The number to put in events, or 0 while nothing is recorded. */
static inline uint16_t gt_nvtx_window(void)
{
    return atomic_load_explicit(&gt_nvtx_current_window, memory_order_relaxed);
}

/* Starts this process's session and the collector, unless that has been done. */
bool gt_nvtx_collector_start(void);
/* The collector frees the thread's state once it has exited. */
void gt_nvtx_collector_add(struct gt_nvtx_thread *thread);
void gt_nvtx_collector_wake(void);
/* For a thread whose ring is full: empties it, and records the wait. */
void gt_nvtx_collector_relieve(struct gt_nvtx_thread *thread);
/* An event was lost for lack of memory. */
void gt_nvtx_collector_count_loss(void);
void gt_nvtx_collector_after_fork(void);
