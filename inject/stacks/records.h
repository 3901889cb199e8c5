/* Puts modules and launch stacks in the writer's buffers. Each of these is for one thread at a
 * time, and counts what it loses. */
#pragma once

#include "inject/stacks/modules.h"

struct gt_stack_records {
    struct gt_writer *writer;
    struct gt_buffer *buffer; /* being filled, or NULL */
    uint64_t count;
    uint64_t buffers_begun;
};

/* An encoded stack. It remembers where one gt_stack_records last put it, so that a buffer holds it
 * only once. */
struct gt_stack_blob {
    uint64_t buffer_number;
    uint32_t string, size;
    uint8_t data[];
};

void gt_put_module(struct gt_stack_records *records, const struct gt_module *module, uint64_t time);
void gt_put_module_unload(struct gt_stack_records *records, const struct gt_module *module,
                          uint64_t time);
void gt_put_launch_stack(struct gt_stack_records *records, uint32_t thread_id,
                         uint64_t correlation_id, struct gt_stack_blob *stack);
void gt_stack_records_submit(struct gt_stack_records *records);
