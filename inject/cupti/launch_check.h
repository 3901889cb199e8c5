/* Notices a CUPTI that records launches but none of their kernels, as one that is too old for the
 * GPU does, without an error. */
#pragma once

#include <stdatomic.h>

#include "writer/pool.h"

struct gt_launch_check {
    _Atomic uint64_t launches;
    atomic_bool saw_work;
};

/* Costs nothing once any GPU work has been seen. Thread-safe. */
void gt_launch_check_look(struct gt_launch_check *check, const struct gt_buffer *buffer);

bool gt_launch_check_failed(const struct gt_launch_check *check);
