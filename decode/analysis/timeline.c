#include "decode/analysis/timeline.h"

#include <stdlib.h>

struct device {
    uint32_t id;
    const struct gt_label *name;
    uint64_t first;
    struct gt_union computing, communicating, either, all;
};

static struct device *device_of(struct gt_timeline *timeline, const struct gt_trait *trait)
{
    struct device *device = gt_keyed_item(&timeline->open, trait->device, sizeof(*device));
    timeline->observer.failed |= !device;
    if (device)
        device->id = trait->device;
    return device;
}

static void add_work(void *self, const struct gt_event *work, const struct gt_launch *launch)
{
    struct gt_timeline *timeline = self;
    struct device *device = device_of(timeline, work->trait);
    if (!device)
        return;
    struct gt_time_range time = gt_query_clip(timeline->observer.job->query, work);
    device->first = device->first ? device->first : time.first;
    gt_union_add(&device->all, time);
    if (work->trait->flags & GT_MOVES_DATA)
        return;
    gt_union_add(&device->either, time);
    gt_union_add(work->trait->flags & GT_COMMUNICATES ? &device->communicating : &device->computing,
                 time);
}

static void name_device(void *self, const struct gt_event *event)
{
    struct device *device = event->trait->class == GT_DEVICE ? device_of(self, event->trait) : NULL;
    if (device)
        device->name = event->trait->name;
}

static int compare_devices(const void *a, const void *b)
{
    return gt_order(((const struct device *)a)->id, ((const struct device *)b)->id);
}

static void close_devices(void *self)
{
    struct gt_timeline *timeline = self;
    struct device *devices = GT_ITEMS(&timeline->open.items, struct device);
    size_t count = GT_ITEM_COUNT(&timeline->open.items, struct device);
    if (count)
        qsort(devices, count, sizeof(*devices), compare_devices);
    for (size_t i = 0; i < count; i++) {
        const struct device *device = &devices[i];
        struct gt_device_time time = {
            .process = timeline->observer.process,
            .device = device->id,
            .name = device->name,
            .computation = device->computing.length,
            .exposed_communication = device->either.length - device->computing.length,
            .exposed_copies = device->all.length - device->either.length,
            .busy = device->all.length,
            .idle = device->all.end - device->first - device->all.length,
            .total = device->all.end - device->first,
            .communication = device->communicating.length,
        };
        if (device->first)
            gt_bytes_put(&timeline->devices, &time, sizeof(time));
    }
    timeline->observer.failed |= timeline->devices.failed;
    gt_keyed_free(&timeline->open);
}

static void join(void *self, void *copy)
{
    struct gt_timeline *timeline = self, *other = copy;
    gt_join_lists(self, &timeline->devices, &other->devices);
}

void gt_timeline_start(struct gt_timeline *timeline)
{
    *timeline = (struct gt_timeline){{GT_WORK | GT_ONLY(GT_DEVICE), .work = add_work,
                                      .untimed = name_device, .process_done = close_devices,
                                      .size = sizeof(*timeline), .join = join}};
}

struct gt_device_time gt_timeline_sum(const struct gt_timeline *timeline)
{
    struct gt_device_time sum = {0};
    for (size_t i = 0; i < GT_ITEM_COUNT(&timeline->devices, struct gt_device_time); i++) {
        const struct gt_device_time *time = &GT_ITEMS(&timeline->devices, struct gt_device_time)[i];
        sum.computation += time->computation;
        sum.exposed_communication += time->exposed_communication;
        sum.exposed_copies += time->exposed_copies;
        sum.busy += time->busy;
        sum.idle += time->idle;
        sum.total += time->total;
        sum.communication += time->communication;
    }
    return sum;
}

void gt_timeline_free(struct gt_timeline *timeline)
{
    gt_bytes_free(&timeline->devices);
}
