#include "tests/bench/awkward/warp.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

#include "writer/base/macros.h"
#include "writer/base/units.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names

static int (*next_clock_gettime)(clockid_t, struct timespec *);
static int (*next_clock_nanosleep)(clockid_t, int, const struct timespec *, struct timespec *);
static int (*next_sem_post)(sem_t *);
static int (*next_sem_clockwait)(sem_t *, clockid_t, const struct timespec *);

/* Not at first use: dlsym would wait for a dlopen that may be waiting for the caller. */
[[gnu::constructor]] static void find_originals(void)
{
    *(void **)&next_clock_gettime = dlsym(RTLD_NEXT, "clock_gettime");
    *(void **)&next_clock_nanosleep = dlsym(RTLD_NEXT, "clock_nanosleep");
    *(void **)&next_sem_post = dlsym(RTLD_NEXT, "sem_post");
    *(void **)&next_sem_clockwait = dlsym(RTLD_NEXT, "sem_clockwait");
}

thread_local uint64_t warp_wall_time;

static _Atomic uint64_t skipped;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the rest */
static pthread_cond_t settled = PTHREAD_COND_INITIALIZER;
static struct waiter {
    sem_t *semaphore;  /* the latest that its thread waited on */
    uint64_t deadline; /* 0 while it does not wait */
    bool expired;      /* one count of the semaphore stands for the deadline */
    bool awaited;
} waiters[32];
static unsigned waiter_count, awaited_count;
static bool skipping;

static uint64_t nanoseconds_of(const struct timespec *time)
{
    return (uint64_t)time->tv_sec * GT_SECOND + (uint64_t)time->tv_nsec;
}

static struct timespec timespec_of(uint64_t time)
{
    return (struct timespec){(time_t)(time / GT_SECOND), (long)(time % GT_SECOND)};
}

static struct timespec unwarped(const struct timespec *time)
{
    uint64_t warped = nanoseconds_of(time), ahead = skipped;
    return timespec_of(warped - GT_MIN(warped, ahead));
}

GT_EXPORT int clock_gettime(clockid_t clock, struct timespec *time)
{
    int result = next_clock_gettime(clock, time);
    bool is_cpu =
        clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
    if (clock == CLOCK_REALTIME && warp_wall_time)
        *time = timespec_of(warp_wall_time);
    else if (!is_cpu && skipped)
        *time = timespec_of(nanoseconds_of(time) + skipped);
    return result;
}

GT_EXPORT int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                              struct timespec *left)
{
    struct timespec until = flags & TIMER_ABSTIME ? unwarped(time) : *time;
    return next_clock_nanosleep(clock, flags, &until, left);
}

static void set_awaited(struct waiter *waiter, bool awaited)
{
    awaited_count += awaited - waiter->awaited;
    waiter->awaited = awaited;
    if (!awaited_count)
        pthread_cond_signal(&settled);
}

GT_EXPORT int sem_post(sem_t *semaphore)
{
    pthread_mutex_lock(&lock);
    for (unsigned i = 0; skipping && i < waiter_count; i++)
        if (waiters[i].semaphore == semaphore)
            set_awaited(&waiters[i], true);
    int result = next_sem_post(semaphore);
    pthread_mutex_unlock(&lock);
    return result;
}

GT_EXPORT int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline)
{
    static thread_local struct waiter *self;
    int count;
    pthread_mutex_lock(&lock);
    if (!self && waiter_count == GT_COUNT(waiters))
        abort();
    self = self ?: &waiters[waiter_count++];
    self->semaphore = semaphore;
    self->deadline = nanoseconds_of(deadline);
    if (!sem_getvalue(semaphore, &count) && !count)
        set_awaited(self, false);
    struct timespec until = unwarped(deadline);
    pthread_mutex_unlock(&lock);

    int result = next_sem_clockwait(semaphore, clock, &until), error = errno;

    pthread_mutex_lock(&lock);
    if (self->expired) {
        if (result)
            sem_trywait(semaphore);
        result = -1;
        error = ETIMEDOUT;
    }
    self->deadline = self->expired = 0;
    pthread_mutex_unlock(&lock);
    errno = error;
    return result;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

/* Moves every clock on, and returns once the threads that this woke are waiting again. */
static void skip(uint64_t nanoseconds)
{
    struct timespec now;
    pthread_mutex_lock(&lock);
    skipped += nanoseconds;
    skipping = true;
    clock_gettime(CLOCK_MONOTONIC, &now);
    for (struct waiter *waiter = waiters; waiter < waiters + waiter_count; waiter++) {
        if (waiter->deadline && waiter->deadline <= nanoseconds_of(&now) && !waiter->expired) {
            waiter->expired = true;
            set_awaited(waiter, true);
            next_sem_post(waiter->semaphore);
        }
    }
    while (awaited_count)
        pthread_cond_wait(&settled, &lock);
    skipping = false;
    pthread_mutex_unlock(&lock);
}

void warp_pause(uint64_t nanoseconds)
{
    /* First the sources hand over their records, and then the writer closes its chunk. */
    skip(nanoseconds / 2);
    skip(nanoseconds - nanoseconds / 2);
}
