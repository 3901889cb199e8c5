#include "inject/stacks/fork_gate.h"

#include <stdatomic.h>

#include "writer/base/thread.h"
#include "writer/base/units.h"

/* Bounded, as a thread inside may be waiting for a lock that the forking one holds. */
constexpr uint64_t PATIENCE = GT_SECOND;
constexpr uint64_t POLL = 20 * GT_MICROSECOND;

static atomic_uint inside, forking;

static void before_fork(void)
{
    forking++;
    for (uint64_t deadline = gt_now() + PATIENCE; inside && gt_now() < deadline;)
        gt_sleep(POLL);
}

static void in_parent(void)
{
    forking--;
}

static void in_child(void)
{
    forking = 0;
    inside = 0;
}

static void watch_forks(void)
{
    pthread_atfork(before_fork, in_parent, in_child);
}

void gt_fork_gate_enter(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    /* Bounded too: another fork handler may be waiting for a lock that this thread holds. */
    inside++;
    for (uint64_t deadline = forking ? gt_now() + PATIENCE : 0; forking && gt_now() < deadline;) {
        inside--;
        gt_sleep(POLL);
        inside++;
    }
}

void gt_fork_gate_leave(void)
{
    inside--;
}
