#include "records.h"

#include <string.h>

#define MEMBER(type, member)                                         \
    {                                                                \
#member, offsetof(type, member), sizeof(((type *)0)->member) \
    }

static const struct sim_member kernel_members[] = {
    MEMBER(sim_kernel, start),
    MEMBER(sim_kernel, end),
    MEMBER(sim_kernel, deviceId),
    MEMBER(sim_kernel, contextId),
    MEMBER(sim_kernel, streamId),
    MEMBER(sim_kernel, correlationId),
    MEMBER(sim_kernel, graphNodeId),
    MEMBER(sim_kernel, graphId),
    MEMBER(sim_kernel, channelID),
    MEMBER(sim_kernel, channelType),
    MEMBER(sim_kernel, name),
    MEMBER(sim_kernel, cacheConfig),
    MEMBER(sim_kernel, sharedMemoryConfig),
    MEMBER(sim_kernel, registersPerThread),
    MEMBER(sim_kernel, partitionedGlobalCacheRequested),
    MEMBER(sim_kernel, partitionedGlobalCacheExecuted),
    MEMBER(sim_kernel, completed),
    MEMBER(sim_kernel, gridX),
    MEMBER(sim_kernel, gridY),
    MEMBER(sim_kernel, gridZ),
    MEMBER(sim_kernel, blockX),
    MEMBER(sim_kernel, blockY),
    MEMBER(sim_kernel, blockZ),
    MEMBER(sim_kernel, staticSharedMemory),
    MEMBER(sim_kernel, dynamicSharedMemory),
    MEMBER(sim_kernel, localMemoryPerThread),
    MEMBER(sim_kernel, localMemoryTotal),
    MEMBER(sim_kernel, gridId),
    MEMBER(sim_kernel, queued),
    MEMBER(sim_kernel, submitted),
    MEMBER(sim_kernel, launchType),
    MEMBER(sim_kernel, isSharedMemoryCarveoutRequested),
    MEMBER(sim_kernel, sharedMemoryCarveoutRequested),
    MEMBER(sim_kernel, sharedMemoryExecuted),
    MEMBER(sim_kernel, shmemLimitConfig),
    MEMBER(sim_kernel, clusterX),
    MEMBER(sim_kernel, clusterY),
    MEMBER(sim_kernel, clusterZ),
    MEMBER(sim_kernel, clusterSchedulingPolicy),
    MEMBER(sim_kernel, localMemoryTotal_v2),
    MEMBER(sim_kernel, maxPotentialClusterSize),
    MEMBER(sim_kernel, maxActiveClusters),
#if CUPTI_API_VERSION >= 130000
    MEMBER(sim_kernel, isDeviceLaunched),
#endif
#if CUPTI_API_VERSION >= 130300
    MEMBER(sim_kernel, priority),
    MEMBER(sim_kernel, executionModel),
#endif
#if CUPTI_API_VERSION >= 130400
    MEMBER(sim_kernel, sourceGraphId),
    MEMBER(sim_kernel, sourceGraphNodeId),
#endif
    {0},
};

static const struct sim_member memcpy_members[] = {
    MEMBER(sim_memcpy, start),
    MEMBER(sim_memcpy, end),
    MEMBER(sim_memcpy, deviceId),
    MEMBER(sim_memcpy, contextId),
    MEMBER(sim_memcpy, streamId),
    MEMBER(sim_memcpy, correlationId),
    MEMBER(sim_memcpy, graphNodeId),
    MEMBER(sim_memcpy, graphId),
    MEMBER(sim_memcpy, channelID),
    MEMBER(sim_memcpy, channelType),
    MEMBER(sim_memcpy, copyKind),
    MEMBER(sim_memcpy, srcKind),
    MEMBER(sim_memcpy, dstKind),
    MEMBER(sim_memcpy, flags),
    MEMBER(sim_memcpy, bytes),
    MEMBER(sim_memcpy, runtimeCorrelationId),
#if CUPTI_API_VERSION >= 26
    MEMBER(sim_memcpy, copyCount),
#endif
#if CUPTI_API_VERSION >= 130000
    MEMBER(sim_memcpy, isDeviceLaunched),
#endif
#if CUPTI_API_VERSION >= 130400
    MEMBER(sim_memcpy, sourceGraphId),
    MEMBER(sim_memcpy, sourceGraphNodeId),
#endif
    {0},
};

static const struct sim_member memcpy2_members[] = {
    MEMBER(sim_memcpy2, start),
    MEMBER(sim_memcpy2, end),
    MEMBER(sim_memcpy2, deviceId),
    MEMBER(sim_memcpy2, contextId),
    MEMBER(sim_memcpy2, streamId),
    MEMBER(sim_memcpy2, correlationId),
    MEMBER(sim_memcpy2, graphNodeId),
    MEMBER(sim_memcpy2, graphId),
    MEMBER(sim_memcpy2, channelID),
    MEMBER(sim_memcpy2, channelType),
    MEMBER(sim_memcpy2, copyKind),
    MEMBER(sim_memcpy2, srcKind),
    MEMBER(sim_memcpy2, dstKind),
    MEMBER(sim_memcpy2, flags),
    MEMBER(sim_memcpy2, bytes),
    MEMBER(sim_memcpy2, srcDeviceId),
    MEMBER(sim_memcpy2, srcContextId),
    MEMBER(sim_memcpy2, dstDeviceId),
    MEMBER(sim_memcpy2, dstContextId),
#if CUPTI_API_VERSION >= 130501
    MEMBER(sim_memcpy2, sourceGraphId),
    MEMBER(sim_memcpy2, sourceGraphNodeId),
#endif
    {0},
};

static const struct sim_member memset_members[] = {
    MEMBER(sim_memset, start),
    MEMBER(sim_memset, end),
    MEMBER(sim_memset, deviceId),
    MEMBER(sim_memset, contextId),
    MEMBER(sim_memset, streamId),
    MEMBER(sim_memset, correlationId),
    MEMBER(sim_memset, graphNodeId),
    MEMBER(sim_memset, graphId),
    MEMBER(sim_memset, channelID),
    MEMBER(sim_memset, channelType),
    MEMBER(sim_memset, value),
    MEMBER(sim_memset, bytes),
    MEMBER(sim_memset, flags),
    MEMBER(sim_memset, memoryKind),
#if CUPTI_API_VERSION >= 130000
    MEMBER(sim_memset, isDeviceLaunched),
#endif
#if CUPTI_API_VERSION >= 130400
    MEMBER(sim_memset, sourceGraphId),
    MEMBER(sim_memset, sourceGraphNodeId),
#endif
    {0},
};

static const struct sim_member api_members[] = {
    MEMBER(sim_api, cbid),        MEMBER(sim_api, start),
    MEMBER(sim_api, end),         MEMBER(sim_api, processId),
    MEMBER(sim_api, threadId),    MEMBER(sim_api, correlationId),
    MEMBER(sim_api, returnValue), {0},
};

static const struct sim_member device_members[] = {
    MEMBER(sim_device, name),
    MEMBER(sim_device, flags),
    MEMBER(sim_device, globalMemoryBandwidth),
    MEMBER(sim_device, globalMemorySize),
    MEMBER(sim_device, constantMemorySize),
    MEMBER(sim_device, l2CacheSize),
    MEMBER(sim_device, numThreadsPerWarp),
    MEMBER(sim_device, coreClockRate),
    MEMBER(sim_device, numMemcpyEngines),
    MEMBER(sim_device, numMultiprocessors),
    MEMBER(sim_device, maxIPC),
    MEMBER(sim_device, maxWarpsPerMultiprocessor),
    MEMBER(sim_device, maxBlocksPerMultiprocessor),
    MEMBER(sim_device, maxSharedMemoryPerMultiprocessor),
    MEMBER(sim_device, maxRegistersPerMultiprocessor),
    MEMBER(sim_device, maxRegistersPerBlock),
    MEMBER(sim_device, maxSharedMemoryPerBlock),
    MEMBER(sim_device, maxThreadsPerBlock),
    MEMBER(sim_device, maxBlockDimX),
    MEMBER(sim_device, maxBlockDimY),
    MEMBER(sim_device, maxBlockDimZ),
    MEMBER(sim_device, maxGridDimX),
    MEMBER(sim_device, maxGridDimY),
    MEMBER(sim_device, maxGridDimZ),
    MEMBER(sim_device, computeCapabilityMajor),
    MEMBER(sim_device, computeCapabilityMinor),
    MEMBER(sim_device, id),
    MEMBER(sim_device, eccEnabled),
    MEMBER(sim_device, uuid),
    MEMBER(sim_device, isCudaVisible),
    MEMBER(sim_device, isMigEnabled),
    MEMBER(sim_device, gpuInstanceId),
    MEMBER(sim_device, computeInstanceId),
    MEMBER(sim_device, migUuid),
#if CUPTI_API_VERSION >= 20
    MEMBER(sim_device, isNumaNode),
    MEMBER(sim_device, numaId),
#endif
#if CUPTI_API_VERSION >= 130200
    MEMBER(sim_device, numTpcs),
#endif
    {0},
};

static const struct sim_member context_members[] = {
    MEMBER(sim_context, contextId),
    MEMBER(sim_context, deviceId),
    MEMBER(sim_context, computeApiKind),
    MEMBER(sim_context, nullStreamId),
#if CUPTI_API_VERSION >= 22
    MEMBER(sim_context, parentContextId),
    MEMBER(sim_context, isGreenContext),
#endif
#if CUPTI_API_VERSION >= 23
    MEMBER(sim_context, cigMode),
#endif
#if CUPTI_API_VERSION >= 24
    MEMBER(sim_context, numMultiprocessors),
#endif
#if CUPTI_API_VERSION >= 130100
    MEMBER(sim_context, processId),
#endif
    {0},
};

static const struct sim_member stream_members[] = {
    MEMBER(sim_stream, contextId), MEMBER(sim_stream, streamId),      MEMBER(sim_stream, priority),
    MEMBER(sim_stream, flag),      MEMBER(sim_stream, correlationId), {0},
};

#define KIND(word, type) .name = (word), .size = sizeof(sim_##type), .members = type##_members
#define TIMED(type) \
    .start = offsetof(sim_##type, start), .correlation = offsetof(sim_##type, correlationId)
#define WORK(type) TIMED(type), .reserved_pointer = offsetof(sim_##type, reserved0)
#define NAMED(type) .name_pointer = offsetof(sim_##type, name)

const struct sim_kind sim_kinds[SIM_KINDS] = {
    [CUPTI_ACTIVITY_KIND_MEMCPY] = {KIND("memcpy", memcpy), WORK(memcpy)},
    [CUPTI_ACTIVITY_KIND_MEMCPY2] = {KIND("memcpy2", memcpy2), WORK(memcpy2)},
    [CUPTI_ACTIVITY_KIND_MEMSET] = {KIND("memset", memset), WORK(memset)},
    [CUPTI_ACTIVITY_KIND_KERNEL] = {KIND("kernel", kernel), WORK(kernel), NAMED(kernel)},
    [CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL] = {KIND("concurrent_kernel", kernel), WORK(kernel),
                                               NAMED(kernel)},
    [CUPTI_ACTIVITY_KIND_DRIVER] = {KIND("driver", api), TIMED(api)},
    [CUPTI_ACTIVITY_KIND_RUNTIME] = {KIND("runtime", api), TIMED(api)},
    [CUPTI_ACTIVITY_KIND_DEVICE] = {KIND("device", device), NAMED(device)},
    [CUPTI_ACTIVITY_KIND_CONTEXT] = {KIND("context", context)},
    [CUPTI_ACTIVITY_KIND_STREAM] = {KIND("stream", stream)},
};

enum {
    API_IDS = 2048
};

static const char *const api_names[CUPTI_CB_DOMAIN_RUNTIME_API + 1][API_IDS] = {
#include SIM_API_NAMES
};

const char *sim_api_name(CUpti_CallbackDomain domain, uint32_t id)
{
    return domain <= CUPTI_CB_DOMAIN_RUNTIME_API && id < API_IDS ? api_names[domain][id] : NULL;
}

uint32_t sim_api_id(CUpti_CallbackDomain domain, const char *name)
{
    for (uint32_t id = 1; id < API_IDS; id++)
        if (api_names[domain][id] && !strcmp(api_names[domain][id], name))
            return id;
    return 0;
}
