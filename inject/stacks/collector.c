#include "inject/stacks/collector.h"

#include <unistd.h>

#include "inject/window.h"
#include "writer/base/thread.h"

/* The rest of a queue covers the collector's lateness. */
constexpr unsigned LAUNCHES_PER_WAKE = GT_QUEUED_LAUNCHES / 4;

atomic_uint gt_stacks_window;

static struct {
    struct gt_session *_Atomic session;
    sem_t wake, finished;
    atomic_bool finishing;
    atomic_uint window; /* whose launches are wanted: it stays set until they are drained */
    unsigned windows_begun;

    pthread_mutex_t lock; /* guards the rest; may be held while waiting for the writer */
    LIST_HEAD(, gt_launch_queue) queues;
    struct gt_filler records;
} collector = {.lock = PTHREAD_MUTEX_INITIALIZER};

void gt_stack_collector_count_loss(void)
{
    gt_notebook_loss(gt_writer_notebook(collector.session->writer), GT_LOSS_MEMORY, 1);
}

static void read_queue(struct gt_launch_queue *queue)
{
    uint64_t at = queue->tail, head = queue->head;
    unsigned window = collector.window; /* after `head`, or a new window's would look stale */
    if (window && at < head)
        gt_modules_publish(collector.session);
    for (; at < head; at++) {
        const struct gt_launch *launch = &queue->launches[at % GT_QUEUED_LAUNCHES];
        if (launch->window == window)
            gt_put_launch_stack(&collector.records, queue->thread_id, launch->correlation_id,
                                launch->stack);
    }
    queue->tail = at;
}

static void read_queues(void)
{
    for (struct gt_launch_queue *queue = LIST_FIRST(&collector.queues); queue;
         queue = LIST_NEXT(queue, link))
        read_queue(queue);
}

void gt_launch_queue_open(struct gt_launch_queue *queue)
{
    queue->thread_id = (uint32_t)gettid();
    pthread_mutex_lock(&collector.lock);
    LIST_INSERT_HEAD(&collector.queues, queue, link);
    pthread_mutex_unlock(&collector.lock);
}

void gt_launch_queue_empty(struct gt_launch_queue *queue)
{
    pthread_mutex_lock(&collector.lock);
    read_queue(queue);
    pthread_mutex_unlock(&collector.lock);
}

void gt_launch_queue_close(struct gt_launch_queue *queue)
{
    pthread_mutex_lock(&collector.lock);
    read_queue(queue);
    LIST_REMOVE(queue, link);
    pthread_mutex_unlock(&collector.lock);
}

void gt_launch_queue_push(struct gt_launch_queue *queue, struct gt_launch launch)
{
    uint64_t head = atomic_load_explicit(&queue->head, memory_order_relaxed);
    if (GT_UNLIKELY(head - queue->tail == GT_QUEUED_LAUNCHES)) {
        uint64_t began = gt_now();
        gt_launch_queue_empty(queue);
        gt_notebook_stall(gt_writer_notebook(collector.session->writer), gt_now() - began);
    }
    queue->launches[head++ % GT_QUEUED_LAUNCHES] = launch;
    atomic_store_explicit(&queue->head, head, memory_order_release);
    if (head % LAUNCHES_PER_WAKE == 0)
        sem_post(&collector.wake);
}

static void begin(void)
{
    if (collector.finishing)
        return;
    collector.window = ++collector.windows_begun;
    gt_stacks_window = collector.windows_begun;
}

static void end(void)
{
    gt_stacks_window = 0;
}

static void drain(const atomic_bool *)
{
    pthread_mutex_lock(&collector.lock);
    read_queues();
    gt_filler_submit(&collector.records);
    collector.window = 0;
    pthread_mutex_unlock(&collector.lock);
}

static void *run(void *)
{
    /* The writer takes the other half. */
    uint64_t period = collector.session->settings.flush_period / 2, due = gt_now() + period;
    while (gt_wait_until(&collector.wake, due), !collector.finishing) {
        pthread_mutex_lock(&collector.lock);
        read_queues();
        if (gt_now() >= due) {
            gt_filler_submit(&collector.records);
            due = gt_now() + period;
        }
        pthread_mutex_unlock(&collector.lock);
    }
    drain(NULL);
    sem_post(&collector.finished);
    return NULL;
}

bool gt_stack_collector_start(struct gt_session *session)
{
    static const struct gt_window_source source = {.begin = begin, .end = end, .drain = drain};
    collector.records = (struct gt_filler){
        .writer = session->writer, .source = &gt_stack_source, .is_rationed = true};
    sem_init(&collector.wake, 0, 0);
    sem_init(&collector.finished, 0, 0);
    collector.session = session;
    if (gt_thread_start_detached("gtrace-stacks", run, NULL))
        return false;
    gt_window_join(session, &source);
    return true;
}

void gt_stack_collector_finish(uint64_t deadline)
{
    struct gt_session *session = collector.session;
    if (!session || session->owner != getpid() || atomic_exchange(&collector.finishing, true))
        return;
    end();
    sem_post(&collector.wake);
    if (!gt_wait_until(&collector.finished, deadline))
        gt_writer_cut_off(session->writer);
}
