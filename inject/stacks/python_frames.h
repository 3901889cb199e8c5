/* Reads the calling thread's Python frames, with or without the GIL. Only that thread changes
 * them, they keep their code alive, and code objects do not change, so nothing need be locked. */
#pragma once

#include "inject/stacks/python_sites.h"

/* Leaf first. */
struct gt_python_frames {
    unsigned count;
    struct gt_python_place places[GT_MAX_STACK_FRAMES];
    uint32_t sites[GT_MAX_STACK_FRAMES];
    /* For each, an address on the native stack, inside the interpreter's frame that runs it. */
    uintptr_t anchors[GT_MAX_STACK_FRAMES];
};

/* A thread that runs no Python has no frames. False if memory has run out. */
bool gt_python_frames_read(struct gt_python_frames *frames, struct gt_python_sites *sites);
/* Fills in `anchors` for the frames that have just been read, of which there are some. */
void gt_python_frames_anchor(struct gt_python_frames *frames);
