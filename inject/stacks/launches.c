#include "inject/stacks/launches.h"

#include <errno.h>
#include <stdlib.h>

#include "inject/stacks/collector.h"
#include "inject/stacks/python_interpreter.h"
#include "inject/stacks/stack_cache.h"
#include "writer/base/thread.h"

/* A thread that never repeats itself forgets its stacks whenever they come to this much. */
constexpr size_t MAX_CACHE_BYTES = GT_MIB(16);

struct thread {
    bool busy; /* a call from a signal handler or from malloc must not disturb the one under way */
    uint64_t last_correlation_id;
    struct gt_unwinder unwinder;
    struct gt_stack_cache cache;
    struct gt_launch_queue queue;
};

static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;
static enum {
    UNTRIED,
    RUNNING,
    FAILED,
    /* The dynamic linker's lock or libunwind's may have been held at the fork, and so for ever. */
    INHERITED
} _Atomic state;
static pthread_key_t thread_key;

static void on_thread_exit(void *argument)
{
    struct thread *thread = argument;
    if (state != RUNNING)
        return;
    gt_launch_queue_close(&thread->queue);
    gt_stack_cache_clear(&thread->cache);
    gt_unwinder_free(&thread->unwinder);
    free(thread);
}

static struct thread *this_thread(void)
{
    struct thread *thread = pthread_getspecific(thread_key);
    if (thread)
        return thread;
    thread = calloc(1, sizeof(*thread));
    if (!thread || pthread_setspecific(thread_key, thread)) {
        free(thread);
        return NULL;
    }
    thread->busy = true;
    gt_launch_queue_open(&thread->queue);
    thread->busy = false;
    return thread;
}

static bool record(struct thread *thread, struct gt_launch launch, uintptr_t tracer)
{
    if (gt_unwinder_catch_up(&thread->unwinder) ||
        gt_stack_cache_size(&thread->cache) > MAX_CACHE_BYTES) {
        gt_launch_queue_empty(&thread->queue);
        gt_stack_cache_clear(&thread->cache);
    }
    gt_unwind(&thread->unwinder);
    launch.stack = gt_stack_cache_get(&thread->cache, &thread->unwinder, tracer);
    if (launch.stack)
        gt_launch_queue_push(&thread->queue, launch);
    return launch.stack;
}

void gt_launch_stack_take(uint64_t correlation_id, uintptr_t tracer)
{
    struct gt_launch launch = {.correlation_id = correlation_id, .window = gt_stacks_window};
    if (!launch.window)
        return;
    int saved_errno = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    struct thread *thread = this_thread();
    if (!thread || thread->busy) {
        gt_stack_collector_count_loss();
    } else if (correlation_id != thread->last_correlation_id) {
        thread->busy = true;
        thread->last_correlation_id = correlation_id;
        if (!record(thread, launch, tracer))
            gt_stack_collector_count_loss();
        thread->busy = false;
    }
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

static bool mentions(const char *name, const char *const *words)
{
    while (*words && !strstr(name, *words))
        words++;
    return *words;
}

bool gt_call_deserves_stack(const char *name)
{
    static const char *const deeds[] = {
        "Launch",       "Memcpy",    "Memset", "Prefetch", "Decompress", "Synchronize",
        "WaitEvent",    "Alloc",     "Malloc", "Free",     "MemCreate",  "MemRelease",
        "HostRegister", "HostUnreg", "MemMap", "MemUnmap", NULL};
    /* Queries, and calls that only describe a graph. */
    static const char *const talk[] = {"Get", "Node", "Handle", NULL};
    return mentions(name, deeds) && !mentions(name, talk);
}

static bool start(struct gt_session *session)
{
    if (!gt_unwinders_load(session))
        return false;
    gt_python_look(session);
    if (!pthread_key_create(&thread_key, on_thread_exit) && gt_stack_collector_start(session))
        return true;
    gt_session_warn(session, "cannot start a thread; launch stacks are not recorded");
    return false;
}

bool gt_launch_stacks_start(struct gt_session *session)
{
    if (!session->settings.stacks)
        return false;
    pthread_mutex_lock(&start_lock);
    if (state == INHERITED)
        gt_session_warn(session, "launch stacks are not recorded in a process that was forked "
                                 "after its parent began to use the GPU");
    if (state == UNTRIED) {
        state = RUNNING;
        if (!start(session))
            state = FAILED;
    }
    pthread_mutex_unlock(&start_lock);
    return state == RUNNING;
}

void gt_launch_stacks_finish(uint64_t deadline)
{
    if (state == RUNNING)
        gt_stack_collector_finish(deadline);
}

void gt_launch_stacks_after_fork(void)
{
    start_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    gt_stacks_window = 0;
    if (state == RUNNING)
        state = INHERITED;
}
