#include "writer/base/thread.h"

#include <errno.h>
#include <signal.h>

#include "writer/base/units.h"

static struct timespec timespec_of(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / GT_SECOND), (long)(nanoseconds % GT_SECOND)};
}

int gt_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int error = pthread_create(thread, NULL, run, argument);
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
