#include "inject/rocm/agents.h"

static int on_agents(int version, const struct gt_rocp_agent *const *agents, size_t count,
                     void *data)
{
    struct gt_rocm_gpus *gpus = data;
    for (size_t i = 0; i < count && gpus->count < GT_MAX_AMD_GPUS; i++) {
        if (agents[i]->type != GT_ROCP_AGENT_GPU)
            continue;
        gpus->agents[gpus->count] = agents[i];
        gpus->handles[gpus->count] = agents[i]->handle;
        gpus->device_ids[gpus->count++] = (uint32_t)agents[i]->ordinal;
    }
    return 0;
}

int gt_rocm_find_gpus(struct gt_rocm_gpus *gpus, const struct gt_rocp *sdk)
{
    return sdk->query_available_agents(GT_ROCP_AGENT_VERSION, on_agents,
                                       sizeof(struct gt_rocp_agent), gpus);
}
