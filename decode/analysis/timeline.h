/* How each device's time divides into computation, communication, copies and idleness. */
#pragma once

#include "decode/analysis/replay.h"

/* The length of a union of intervals that arrive in order of their starts. */
struct gt_union {
    uint64_t length, end;
};

/* Returns how much longer the union became. */
static inline uint64_t gt_union_add(struct gt_union *covered, struct gt_time_range time)
{
    uint64_t added = gt_after(time.last, GT_MAX(time.first, covered->end));
    covered->length += added;
    covered->end = GT_MAX(covered->end, time.last);
    return added;
}

/* In nanoseconds, from the device's first start to its last end within the window. */
struct gt_device_time {
    size_t process;
    uint32_t device;
    const struct gt_label *name; /* NULL if the trace does not describe the device */
    uint64_t computation, exposed_communication, exposed_copies, busy, idle, total;
    uint64_t communication; /* exposed or not */
};

struct gt_timeline {
    struct gt_observer observer;
    struct gt_bytes devices; /* struct gt_device_time, by process and device */
    struct gt_keyed open;
};

/* Then replay with its observer. */
void gt_timeline_start(struct gt_timeline *timeline);
struct gt_device_time gt_timeline_sum(const struct gt_timeline *timeline);
void gt_timeline_free(struct gt_timeline *timeline);
