/* The records for modules and launch stacks. */
#pragma once

#include "inject/stacks/modules.h"
#include "writer/filler.h"

/* An encoded stack. It remembers where its one filler last put it, so that a buffer holds it only
 * once. */
struct gt_stack_blob {
    uint64_t buffer_number;
    uint32_t string, size;
    uint8_t data[];
};

extern const struct gt_source gt_stack_source;

void gt_put_module(struct gt_filler *filler, const struct gt_module *module, uint64_t time);
void gt_put_module_unload(struct gt_filler *filler, const struct gt_module *module, uint64_t time);
void gt_put_launch_stack(struct gt_filler *filler, uint32_t thread_id, uint64_t correlation_id,
                         struct gt_stack_blob *stack);
