/* Launch stacks: who called the GPU's API. Any vendor's source feeds this from its API callback. */
#pragma once

#include "inject/session.h"

/* Call once the session has been started, before joining its window, and with no lock held. False
 * if stacks are off or cannot be had; a line has then said why. Every source may call it. */
bool gt_launch_stacks_start(struct gt_session *session);
/* Whether a CUDA or HIP function of this name launches, copies, waits or allocates. */
bool gt_call_deserves_stack(const char *name);
/* Records the calling thread's stack, if a window is open. Call it on entry to an API call. A
 * nested call with the same id adds nothing. `tracer` is any address in the library that makes
 * the callback, whose frames are left out like ours. */
void gt_launch_stack_take(uint64_t correlation_id, uintptr_t tracer);

void gt_launch_stacks_finish(uint64_t deadline);
void gt_launch_stacks_after_fork(void);
