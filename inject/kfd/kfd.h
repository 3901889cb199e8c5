/* The KFD source: page migrations, faults, queue evictions and the like, from the event stream that
 * AMD's kernel driver has for each GPU. The driver tells only the process that subscribes. */
#pragma once

#include "inject/session.h"

#define GT_KFD_DEVICE "/dev/kfd"

struct gt_kfd_gpu {
    uint32_t gpu_id; /* the driver's */
    uint32_t device_id;
};

/* Call once per process, after the session has been started. Failure gets a warning. */
void gt_kfd_start(struct gt_session *session, const struct gt_kfd_gpu *gpus, size_t count);
/* At exit: hands the writer what is left. */
void gt_kfd_finish(uint64_t deadline);
