/* The machine's AMD GPUs. */
#pragma once

#include "inject/rocm/library.h"

enum {
    GT_MAX_AMD_GPUS = 256
};

/* The SDK owns the agents, until it is finalised. */
struct gt_rocm_gpus {
    unsigned count;
    const struct gt_rocp_agent *agents[GT_MAX_AMD_GPUS];
    uint64_t handles[GT_MAX_AMD_GPUS];
    uint32_t device_ids[GT_MAX_AMD_GPUS];
};

/* Returns the SDK's status. */
int gt_rocm_find_gpus(struct gt_rocm_gpus *gpus, const struct gt_rocp *sdk);

/* The agent's device id, or -1 if it is no GPU. */
static inline int64_t gt_rocm_device_of(const struct gt_rocm_gpus *gpus, uint64_t agent)
{
    for (unsigned i = 0; i < gpus->count; i++)
        if (gpus->handles[i] == agent)
            return gpus->device_ids[i];
    return -1;
}
