#include "inject/exit_budget.h"

#include <errno.h>
#include <stdatomic.h>

#include "writer/base/macros.h"
#include "writer/base/thread.h"

static _Atomic uint64_t spent;

void gt_exit_step(enum gt_exit_step which, void (*step)(uint64_t deadline))
{
    static const uint64_t reserves[] = {
        [GT_EXIT_STEP_WINDOW] = 2700 * GT_MILLISECOND,  [GT_EXIT_STEP_GPU] = 2000 * GT_MILLISECOND,
        [GT_EXIT_STEP_SAMPLES] = 1500 * GT_MILLISECOND, [GT_EXIT_STEP_NVTX] = 1000 * GT_MILLISECOND,
        [GT_EXIT_STEP_STACKS] = 800 * GT_MILLISECOND,   [GT_EXIT_STEP_FILE] = 0,
    };
    int saved_errno = errno, cancel_state;
    uint64_t began = gt_now(), allowed = GT_EXIT_BUDGET - reserves[which], used = spent;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    step(began + allowed - GT_MIN(used, allowed));
    spent += gt_now() - began;
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

void gt_exit_budget_after_fork(void)
{
    spent = 0;
}
