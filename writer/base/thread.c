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

bool gt_wait_until(sem_t *semaphore, uint64_t deadline)
{
    struct timespec until = timespec_of(deadline);
    while (sem_clockwait(semaphore, CLOCK_MONOTONIC, &until))
        if (errno != EINTR)
            return false;
    GT_TSAN_ACQUIRE(semaphore); /* it does not know sem_clockwait */
    return true;
}

void gt_sleep(uint64_t nanoseconds)
{
    struct timespec until = timespec_of(gt_now() + nanoseconds);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
        continue;
}
