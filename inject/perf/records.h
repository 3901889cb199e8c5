/* Puts samples, context switches and threads' names in the writer's buffers. For one thread. */
#pragma once

#include "inject/perf/sample.h"
#include "writer/filler.h"

struct gt_cpu_records {
    struct gt_filler filler;
    uint64_t clock_offset; /* from the event's clock to the trace's */

    /* A sample's layout has only the fields that were chosen. */
    unsigned chosen; /* enum gt_cpu_field */
    struct gt_field sample_fields[32];
    struct gt_layout sample_layout;
    const struct gt_layout *layouts[5];
    struct gt_source source;
};

/* `records` must stay where it is for as long as the writer lives. */
void gt_cpu_records_init(struct gt_cpu_records *records, struct gt_writer *writer, unsigned chosen);
void gt_put_cpu_sample(struct gt_cpu_records *records, const struct gt_perf_sample *sample,
                       struct gt_view stack);
void gt_put_context_switch(struct gt_cpu_records *records, const struct gt_perf_sample *identity);
void gt_put_cpu_thread(struct gt_cpu_records *records, uint32_t thread_id, struct gt_view name);
