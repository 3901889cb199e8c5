/* Threads and waits that are fit for someone else's process. Deadlines are CLOCK_MONOTONIC. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <time.h>

/* Tell the thread sanitizer of an ordering that it cannot see. */
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define GT_TSAN_RELEASE(address) __tsan_release(address)
#define GT_TSAN_ACQUIRE(address) __tsan_acquire(address)
#else
#define GT_TSAN_RELEASE(address) (void)(address)
#define GT_TSAN_ACQUIRE(address) (void)(address)
#endif

#define GT_NEVER UINT64_MAX

static inline uint64_t gt_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

static inline uint64_t gt_now(void)
{
    return gt_clock(CLOCK_MONOTONIC);
}

/* Starts a thread on which no signal is ever delivered. Returns 0 or a negative errno. */
int gt_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);
/* The same for a thread that nobody joins. */
int gt_thread_start_detached(const char *name, void *(*run)(void *), void *argument);
/* Whether one of those two started the thread with this kernel id. */
bool gt_thread_is_ours(pid_t thread_id);
/* How many of their threads have not ended. It forgets the others, whose ids the program's
 * threads may get next. */
unsigned gt_threads_running(void);
void gt_threads_after_fork(void);
/* Takes the semaphore, or returns false at the deadline. */
bool gt_wait_until(sem_t *semaphore, uint64_t deadline);
/* Takes the mutex, or returns false at the deadline. */
bool gt_lock_until(pthread_mutex_t *mutex, uint64_t deadline);
void gt_sleep(uint64_t nanoseconds);
