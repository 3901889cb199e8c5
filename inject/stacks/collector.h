/* Carries launch stacks from the program's threads to the writer. Each thread has a queue with one
 * producer, the thread, and one consumer, whoever holds the collector's lock. */
#pragma once

#include <sys/queue.h>

#include "inject/stacks/records.h"

constexpr unsigned GT_QUEUED_LAUNCHES = 8192;

struct gt_launch {
    uint64_t correlation_id;
    struct gt_stack_blob *stack; /* it must last until the queue has been emptied */
    unsigned window;
};

struct gt_launch_queue {
    LIST_ENTRY(gt_launch_queue) link;
    uint32_t thread_id;
    _Atomic uint64_t head;
    struct gt_launch launches[GT_QUEUED_LAUNCHES];
    _Atomic uint64_t tail;
};

/* Numbers the open window. 0 while nothing is recorded. */
extern atomic_uint gt_stacks_window;

/* Starts the collector's thread and joins the window. Call it once. */
bool gt_stack_collector_start(struct gt_session *session);
void gt_stack_collector_finish(uint64_t deadline);
void gt_stack_collector_count_loss(void);

/* These are for the queue's own thread, and may wait for the writer. A queue starts zeroed. */
void gt_launch_queue_open(struct gt_launch_queue *queue);
void gt_launch_queue_push(struct gt_launch_queue *queue, struct gt_launch launch);
void gt_launch_queue_empty(struct gt_launch_queue *queue);
void gt_launch_queue_close(struct gt_launch_queue *queue);
