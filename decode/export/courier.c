#include "decode/export/courier.h"

#include <errno.h>
#include <unistd.h>

static void take(sem_t *semaphore)
{
    while (sem_wait(semaphore))
        continue;
}

static void *run(void *argument)
{
    struct gt_courier *courier = argument;
    for (take(&courier->loaded); !courier->is_dismissed; take(&courier->loaded)) {
        gt_outlet_write(&courier->outlet);
        sem_post(&courier->idle);
    }
    return NULL;
}

void gt_courier_start(struct gt_courier *courier, int descriptor)
{
    *courier = (struct gt_courier){0};
    gt_outlet_start(&courier->outlet, descriptor);
    sem_init(&courier->loaded, 0, 0);
    sem_init(&courier->idle, 0, 1);
    courier->has_thread = !gt_thread_start(&courier->thread, "gtrace-export", run, courier);
}

int gt_courier_send(struct gt_courier *courier, struct gt_bytes *bytes)
{
    take(&courier->idle);
    int error = courier->outlet.error;
    struct gt_bytes emptied = courier->outlet.pending;
    courier->outlet.pending = *bytes;
    *bytes = emptied;
    if (!courier->has_thread)
        gt_outlet_write(&courier->outlet);
    sem_post(courier->has_thread ? &courier->loaded : &courier->idle);
    return error;
}

int gt_courier_finish(struct gt_courier *courier)
{
    take(&courier->idle);
    courier->is_dismissed = true;
    sem_post(&courier->loaded);
    if (courier->has_thread)
        pthread_join(courier->thread, NULL);
    int error = close(courier->outlet.descriptor) ? errno : 0;
    error = courier->outlet.error ? courier->outlet.error : error;
    gt_outlet_free(&courier->outlet);
    sem_destroy(&courier->loaded);
    sem_destroy(&courier->idle);
    return error;
}
