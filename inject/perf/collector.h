/* Turns what the kernel's rings hold into records. For one thread, whose descriptors it uses. */
#pragma once

#include "inject/perf/event.h"
#include "inject/perf/records.h"
#include "inject/perf/rings.h"
#include "inject/perf/unwinder.h"

struct gt_cpu_collector {
    struct gt_session *session;
    struct gt_rings rings;
    struct gt_sample_unwinder *unwinder;
    struct gt_cpu_records records;
    struct gt_bytes stack;
    struct gt_string_set named_threads; /* in this file */
    uint64_t lost_as_told, lost_counted;
    bool was_throttled;
};

/* `collector` is zeroed, and stays for as long as the writer lives. On failure `rings.error` says
 * why. */
bool gt_cpu_collector_open(struct gt_cpu_collector *collector, struct gt_session *session,
                           const struct gt_cpu_event *event);
void gt_cpu_collector_begin(struct gt_cpu_collector *collector);
/* Empties the rings up to a moment of CLOCK_MONOTONIC that has passed. */
void gt_cpu_collect(struct gt_cpu_collector *collector, uint64_t until);
/* Hands the writer the records so far, unless the process has done too little to get a file. */
void gt_cpu_collector_flush(struct gt_cpu_collector *collector);
/* Stops sampling, flushes up to `until`, and drops the rest. */
void gt_cpu_collector_end(struct gt_cpu_collector *collector, uint64_t until);
