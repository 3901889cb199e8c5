#include "inject/nvtx/thread.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "inject/nvtx/collector.h"

enum {
    IDS_PER_BATCH = 1 << 16
};

pthread_key_t gt_nvtx_thread_key;
static _Atomic uint64_t last_stack, next_id_batch;

static void on_thread_exit(void *argument)
{
    struct gt_nvtx_thread *thread = argument;
    if (!thread->ring) {
        gt_nvtx_thread_destroy(thread);
        return;
    }
    thread->exited = true;
    gt_nvtx_collector_wake();
}

bool gt_nvtx_threads_init(void)
{
    return !pthread_key_create(&gt_nvtx_thread_key, on_thread_exit);
}

static struct gt_nvtx_thread *allocate(void)
{
    struct gt_nvtx_thread *thread = aligned_alloc(alignof(struct gt_nvtx_thread), sizeof(*thread));
    if (!thread)
        return NULL;
    memset(thread, 0, sizeof(*thread));
    if (!pthread_setspecific(gt_nvtx_thread_key, thread))
        return thread;
    free(thread);
    return NULL;
}

/* The ring's pages are touched as they are used, so a quiet thread costs little. */
static void connect_to_collector(struct gt_nvtx_thread *thread)
{
    if (!gt_nvtx_collector_start())
        return;
    void *ring =
        mmap(NULL, GT_NVTX_RING_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (ring == MAP_FAILED) {
        gt_nvtx_collector_count_loss();
        return;
    }
    thread->ring = ring;
    thread->id = (uint32_t)gettid();
    thread->head = 0;
    thread->tail = 0;
    thread->limit = GT_NVTX_WAKE_BYTES;
    gt_nvtx_collector_add(thread);
}

struct gt_nvtx_thread *gt_nvtx_thread_create(void)
{
    int saved_errno = errno;
    struct gt_nvtx_thread *thread = pthread_getspecific(gt_nvtx_thread_key);
    if (!thread && !(thread = allocate()) && gt_nvtx_collector_start())
        gt_nvtx_collector_count_loss();
    if (thread && !thread->busy) {
        thread->busy = true;
        connect_to_collector(thread);
        thread->busy = false;
    }
    errno = saved_errno;
    return thread && thread->ring ? thread : NULL;
}

void gt_nvtx_thread_destroy(struct gt_nvtx_thread *thread)
{
    if (thread->ring)
        munmap(thread->ring, GT_NVTX_RING_BYTES);
    gt_bytes_free(&thread->stacks);
    gt_bytes_free(&thread->name);
    free(thread);
}

void gt_nvtx_thread_after_fork(void)
{
    struct gt_nvtx_thread *thread = pthread_getspecific(gt_nvtx_thread_key);
    if (!thread || !thread->ring)
        return;
    munmap(thread->ring, GT_NVTX_RING_BYTES);
    thread->ring = NULL;
    for (size_t i = 0; i < GT_ITEM_COUNT(&thread->stacks, struct gt_nvtx_stack); i++)
        GT_ITEMS(&thread->stacks, struct gt_nvtx_stack)[i].trigger_depth = 0;
}

struct gt_nvtx_stack *gt_nvtx_stack_create(struct gt_nvtx_thread *thread, uint32_t number)
{
    int saved_errno = errno;
    bool covered = gt_bytes_cover(&thread->stacks, (number + 1) * sizeof(struct gt_nvtx_stack));
    errno = saved_errno;
    if (!covered) {
        gt_nvtx_collector_count_loss();
        return NULL;
    }
    struct gt_nvtx_stack *stack = &GT_ITEMS(&thread->stacks, struct gt_nvtx_stack)[number];
    stack->base_id = ++last_stack << 32 & ~GT_NVTX_START_END;
    return stack;
}

uint64_t gt_nvtx_new_range_id(struct gt_nvtx_thread *thread)
{
    if (thread->next_range_id % IDS_PER_BATCH == 0)
        thread->next_range_id = next_id_batch++ * IDS_PER_BATCH | GT_NVTX_START_END;
    return thread->next_range_id++;
}

void gt_nvtx_make_room(struct gt_nvtx_thread *thread, uint32_t size)
{
    int saved_errno = errno;
    uint64_t head = thread->head;
    uint32_t to_end = GT_NVTX_RING_BYTES - head % GT_NVTX_RING_BYTES;
    uint32_t padding = size > to_end ? to_end : 0;
    uint64_t start = head + padding;
    if (start + size - thread->tail > GT_NVTX_RING_BYTES)
        gt_nvtx_collector_relieve(thread);
    else
        gt_nvtx_collector_wake();
    if (padding) {
        struct gt_nvtx_event event = {.size = padding, .type = GT_NVTX_PADDING};
        memcpy(thread->ring + head % GT_NVTX_RING_BYTES, &event, sizeof(uint64_t));
        gt_nvtx_commit(thread, padding);
    }
    uint64_t ring_end = (start / GT_NVTX_RING_BYTES + 1) * GT_NVTX_RING_BYTES;
    uint64_t free_until = thread->tail + GT_NVTX_RING_BYTES;
    thread->limit = GT_MIN(start + GT_NVTX_WAKE_BYTES, GT_MIN(ring_end, free_until));
    errno = saved_errno;
}
