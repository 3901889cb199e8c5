/* The open events of this process and the kernel's rings, one for each CPU, that they write to.
 * For one thread, whose descriptors these are. */
#pragma once

#include "inject/perf/sample.h"

struct gt_rings {
    const struct perf_event_attr *event;
    struct gt_bytes rings;       /* struct ring */
    struct gt_bytes descriptors; /* struct gt_descriptor, for each CPU and each thread found */
    size_t size;                 /* of one ring's data */
    unsigned threads_missed;     /* that ran already, and could not be opened */
    int error;                   /* the errno for that, or for a failure */
};

struct gt_ring_record {
    uint32_t type;                /* PERF_RECORD_*, or 0 if it is malformed */
    struct gt_perf_sample sample; /* for other types, only who, where and when */
    struct gt_view body;          /* of other types */
};

typedef void gt_ring_visitor(void *context, const struct gt_ring_record *record);

/* Opens the event, which must outlive `rings`, for every thread but ours. */
bool gt_rings_open(struct gt_rings *rings, const struct perf_event_attr *event);
void gt_rings_close(struct gt_rings *rings);
void gt_rings_enable(struct gt_rings *rings, bool enabled);
/* How long a busy CPU takes to fill its ring. */
uint64_t gt_rings_fill_time(const struct gt_rings *rings);
/* All that the kernel has had no room for, or 0 if it cannot be asked. */
uint64_t gt_rings_lost(const struct gt_rings *rings);

/* Takes the records up to a moment of the event's clock, in time order. */
void gt_rings_read(struct gt_rings *rings, uint64_t until, gt_ring_visitor *visit, void *context);
/* Shows the waiting records of one type, and leaves them there. */
void gt_rings_peek(struct gt_rings *rings, uint32_t type, gt_ring_visitor *visit, void *context);
