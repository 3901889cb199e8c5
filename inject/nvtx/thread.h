/* What each thread that calls NVTX keeps: its stacks' depths, and a ring of events with one
 * producer, the thread, and one consumer, whoever holds the collector's lock. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "inject/nvtx/event.h"

enum {
    GT_NVTX_RING_BYTES = 512 << 10,
    /* The collector is woken after this many bytes; the rest of the ring covers its lateness. */
    GT_NVTX_WAKE_BYTES = GT_NVTX_RING_BYTES / 8,
    GT_NVTX_MAX_COPIED = GT_NVTX_RING_BYTES / 16,
};

/* Each domain has its own push/pop stack on each thread. */
struct gt_nvtx_stack {
    uint64_t base_id; /* plus the depth, a range's id; 0 until first used */
    uint32_t depth;
    uint32_t trigger_depth; /* of the range that GTRACE_RANGE names, or 0 */
};

struct gt_nvtx_thread {
    uint8_t *ring;
    uint32_t id;
    bool busy;              /* inside a call: one from a signal handler or malloc is ignored */
    struct gt_bytes stacks; /* struct gt_nvtx_stack, by the domain's number */
    struct gt_bytes name;   /* the last one that was wide, as UTF-8, or a ticket's */
    uint64_t next_range_id;
    uint64_t limit; /* `head` may come this far with no further check */
    _Atomic uint64_t head;

    alignas(64) _Atomic uint64_t tail;
    atomic_bool exited;
    struct gt_nvtx_thread *next;
};

extern pthread_key_t gt_nvtx_thread_key;

/* Call once, before any of the rest. */
bool gt_nvtx_threads_init(void);
/* Makes the calling thread's state and starts the collector. NULL if either cannot be done. */
struct gt_nvtx_thread *gt_nvtx_thread_create(void);
void gt_nvtx_thread_destroy(struct gt_nvtx_thread *thread);
/* In the child of a fork, the calling thread keeps its depths and loses its ring. */
void gt_nvtx_thread_after_fork(void);

struct gt_nvtx_stack *gt_nvtx_stack_create(struct gt_nvtx_thread *thread, uint32_t number);
/* An id that no other range of this process has had. */
uint64_t gt_nvtx_new_range_id(struct gt_nvtx_thread *thread);
/* The slow half of gt_nvtx_reserve. */
void gt_nvtx_make_room(struct gt_nvtx_thread *thread, uint32_t size);

static inline struct gt_nvtx_thread *gt_nvtx_this_thread(void)
{
    struct gt_nvtx_thread *thread = pthread_getspecific(gt_nvtx_thread_key);
    return GT_UNLIKELY(!thread || !thread->ring) ? gt_nvtx_thread_create() : thread;
}

/* NULL if memory has run out. */
static inline struct gt_nvtx_stack *gt_nvtx_stack(struct gt_nvtx_thread *thread,
                                                  const struct gt_nvtx_name *domain)
{
    uint32_t number = domain ? domain->number : 0;
    struct gt_nvtx_stack *stacks = GT_ITEMS(&thread->stacks, struct gt_nvtx_stack);
    if (GT_UNLIKELY(number >= GT_ITEM_COUNT(&thread->stacks, *stacks) || !stacks[number].base_id))
        return gt_nvtx_stack_create(thread, number);
    return &stacks[number];
}

/* Room for an event of `size` bytes, a multiple of 8. */
static inline void *gt_nvtx_reserve(struct gt_nvtx_thread *thread, uint32_t size)
{
    if (GT_UNLIKELY(atomic_load_explicit(&thread->head, memory_order_relaxed) + size >
                    thread->limit))
        gt_nvtx_make_room(thread, size);
    return thread->ring +
           atomic_load_explicit(&thread->head, memory_order_relaxed) % GT_NVTX_RING_BYTES;
}

static inline void gt_nvtx_commit(struct gt_nvtx_thread *thread, uint32_t size)
{
    uint64_t head = atomic_load_explicit(&thread->head, memory_order_relaxed);
    atomic_store_explicit(&thread->head, head + size, memory_order_release);
}
