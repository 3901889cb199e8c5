#include "writer/base/thread.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "writer/base/macros.h"
#include "writer/base/units.h"

static struct timespec timespec_of(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / GT_SECOND), (long)(nanoseconds % GT_SECOND)};
}

/* The latest threads started. A thread can run before it is listed, hence `starting`. */
static _Atomic pid_t started[64];
static atomic_uint started_count, starting;

static void list_thread(pthread_t thread)
{
    /* glibc tells another thread's id only inside the number of its CPU clock. */
    clockid_t clock;
    if (!pthread_getcpuclockid(thread, &clock))
        started[started_count++ % GT_COUNT(started)] = ~clock >> 3;
}

bool gt_thread_is_ours(pid_t thread_id)
{
    for (uint64_t deadline = starting ? gt_now() + GT_SECOND : 0; starting && gt_now() < deadline;)
        gt_sleep(50 * GT_MICROSECOND);
    for (size_t i = 0; i < GT_MIN(started_count, GT_COUNT(started)); i++)
        if (started[i] == thread_id)
            return true;
    return false;
}

unsigned gt_threads_running(void)
{
    unsigned count = 0;
    for (size_t i = 0; i < GT_MIN(started_count, GT_COUNT(started)); i++) {
        pid_t id = started[i];
        if (id && !tgkill(getpid(), id, 0))
            count++;
        else
            atomic_compare_exchange_strong(&started[i], &id, 0);
    }
    return count;
}

void gt_threads_after_fork(void)
{
    started_count = starting = 0;
}

int gt_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    starting++;
    int error = pthread_create(thread, NULL, run, argument);
    if (!error)
        list_thread(*thread);
    starting--;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (!error)
        pthread_setname_np(*thread, name);
    return -error;
}

int gt_thread_start_detached(const char *name, void *(*run)(void *), void *argument)
{
    pthread_t thread;
    int error = gt_thread_start(&thread, name, run, argument);
    if (!error)
        pthread_detach(thread);
    return error;
}

bool gt_wait_until(sem_t *semaphore, uint64_t deadline)
{
    struct timespec until = timespec_of(deadline);
    while (sem_clockwait(semaphore, CLOCK_MONOTONIC, &until))
        if (errno != EINTR)
            return false;
    GT_TSAN_ACQUIRE(semaphore); /* it does not know sem_clockwait */
    return true;
}

bool gt_lock_until(pthread_mutex_t *mutex, uint64_t deadline)
{
    /* The thread sanitizer does not know pthread_mutex_clocklock. */
    uint64_t now = gt_now(), left = deadline > now ? deadline - now : 0;
    struct timespec until = timespec_of(gt_clock(CLOCK_REALTIME) + left);
    return !pthread_mutex_timedlock(mutex, &until);
}

void gt_sleep(uint64_t nanoseconds)
{
    struct timespec until = timespec_of(gt_now() + nanoseconds);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
        continue;
}
