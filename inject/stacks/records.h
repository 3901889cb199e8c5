/* Puts modules and launch stacks in the writer's buffers. Each of these is for one thread at a
 * time, and counts what it loses. */
#pragma once

#include "inject/stacks/modules.h"

struct gt_stack_records {
    struct gt_writer *writer;
    struct gt_buffer *buffer; /* being filled, or NULL */
    uint64_t count;
};

void gt_put_module(struct gt_stack_records *records, const struct gt_module *module, uint64_t time);
void gt_put_module_unload(struct gt_stack_records *records, const struct gt_module *module,
                          uint64_t time);
void gt_stack_records_submit(struct gt_stack_records *records);
