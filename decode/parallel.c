#include "decode/parallel.h"

#include <sched.h>

#include "writer/base/macros.h"
#include "writer/base/thread.h"

struct helper {
    void (*work)(void *context, unsigned worker);
    void *context;
    unsigned worker;
    bool started;
    pthread_t thread;
};

unsigned gt_workers_for(size_t tasks)
{
    cpu_set_t allowed;
    /* It fails only where there are more processors than the set can hold. */
    size_t cores = sched_getaffinity(0, sizeof(allowed), &allowed) ? GT_MAX_WORKERS
                                                                   : (size_t)CPU_COUNT(&allowed);
    size_t wanted = GT_MIN(cores, tasks);
    return wanted > GT_MAX_WORKERS ? GT_MAX_WORKERS : (unsigned)GT_MAX(wanted, 1);
}

static void *help(void *argument)
{
    const struct helper *helper = argument;
    helper->work(helper->context, helper->worker);
    return NULL;
}

void gt_run_workers(unsigned count, void (*work)(void *context, unsigned worker), void *context)
{
    struct helper helpers[GT_MAX_WORKERS];
    for (unsigned i = 1; i < count; i++) {
        helpers[i] = (struct helper){work, context, i};
        helpers[i].started = !pthread_create(&helpers[i].thread, NULL, help, &helpers[i]);
    }
    work(context, 0);
    for (unsigned i = 1; i < count; i++) {
        if (helpers[i].started)
            pthread_join(helpers[i].thread, NULL);
        else
            work(context, i);
    }
}
