/* Empties the threads' rings, when one is filling and twice in each flush period. */
#pragma once

#include "inject/nvtx/thread.h"

extern _Atomic uint16_t gt_nvtx_current_window;
/* The collector runs, and no range is watched for. */
extern atomic_bool gt_nvtx_may_idle;

/* The number to put in events, or 0 while nothing is recorded. */
static inline uint16_t gt_nvtx_window(void)
{
    return atomic_load_explicit(&gt_nvtx_current_window, memory_order_relaxed);
}

/* Whether calls can be ignored. A range's id names its depth, which need only be consistent within
 * one window, so not even that is followed. */
static inline bool gt_nvtx_is_idle(void)
{
    /* The window is read again, as the first one may have opened since. */
    return GT_UNLIKELY(!gt_nvtx_window()) && gt_nvtx_may_idle && !gt_nvtx_window();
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
