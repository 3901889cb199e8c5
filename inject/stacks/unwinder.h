/* Walks the calling thread's native stack. libunwind does it quickly, from a cache that nothing
 * can flush. libgcc's unwinder keeps none, and stands in where that one is missing or outdated. */
#pragma once

#include "inject/stacks/modules.h"

/* With room for the frames of ours and the tracer's that are left out. */
constexpr unsigned GT_UNWOUND_FRAMES = GT_MAX_STACK_FRAMES + 32;

/* One for each thread. It starts zeroed. */
struct gt_unwinder {
    uint64_t module_changes;
    struct gt_bytes crossed; /* by id, the modules whose code libunwind has cached */
    bool avoids_libunwind;
    unsigned count;
    void *returns[GT_UNWOUND_FRAMES]; /* return addresses, leaf first */
};

/* False, after a warning, if there is no unwinder at all. */
bool gt_unwinders_load(struct gt_session *session);

/* Call before gt_unwind. True if an address that this thread has unwound now means other code. */
bool gt_unwinder_catch_up(struct gt_unwinder *unwinder);
void gt_unwind(struct gt_unwinder *unwinder);
/* The module of a frame, or NULL. Call it for every frame of a stack that is new to the thread. */
const struct gt_module *gt_unwinder_cross(struct gt_unwinder *unwinder, unsigned frame);
/* Sets `floors[i]` to the stack pointer of each frame from `first`, for as many as it can tell.
 * Returns the index after the last. It is slow, and the frames must still be running. */
unsigned gt_unwinder_locate(const struct gt_unwinder *unwinder, unsigned first, uintptr_t *floors);
void gt_unwinder_free(struct gt_unwinder *unwinder);
