/* The records for what programs do through the stand-in driver's API. */
#include <unistd.h>

#include "state.h"

enum {
    CONTEXT_ID = 1,
    NULL_STREAM = 7
};

#define ON_THE_GPU(operation)                                                      \
    .start = (operation)->start, .end = (operation)->end, .contextId = CONTEXT_ID, \
    .streamId = NULL_STREAM, .correlationId = (operation)->correlation

static void describe_device(void)
{
    sim_device device = {.kind = CUPTI_ACTIVITY_KIND_DEVICE,
                         .flags = CUPTI_ACTIVITY_FLAG_DEVICE_CONCURRENT_KERNELS,
                         .name = "gtrace simulator",
                         .numMultiprocessors = 108,
                         .globalMemorySize = (uint64_t)40 << 30,
                         .computeCapabilityMajor = 8,
                         .isCudaVisible = 1};
    if (!sim_option("SIM_NO_DEVICE"))
        sim_emit(&device, 0);
}

static void trace_kernel(const struct sim_operation *operation)
{
    static _Atomic int64_t last_grid;
    sim_kernel kernel = {.kind = sim.enabled[CUPTI_ACTIVITY_KIND_KERNEL]
                                     ? CUPTI_ACTIVITY_KIND_KERNEL
                                     : CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                         ON_THE_GPU(operation),
                         .name = operation->name,
                         .gridId = ++last_grid,
                         .registersPerThread = 16,
                         .gridX = (int32_t)operation->grid[0],
                         .gridY = (int32_t)operation->grid[1],
                         .gridZ = (int32_t)operation->grid[2],
                         .blockX = (int32_t)operation->block[0],
                         .blockY = (int32_t)operation->block[1],
                         .blockZ = (int32_t)operation->block[2]};
    sim_emit(&kernel, operation->end);
}

static void trace_copy(const struct sim_operation *operation)
{
    bool in = operation->type == SIM_COPY_IN;
    sim_memcpy copy = {
        .kind = CUPTI_ACTIVITY_KIND_MEMCPY,
        ON_THE_GPU(operation),
        .bytes = operation->bytes,
        .copyKind = in ? CUPTI_ACTIVITY_MEMCPY_KIND_HTOD : CUPTI_ACTIVITY_MEMCPY_KIND_DTOH,
        .srcKind = in ? CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE : CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
        .dstKind = in ? CUPTI_ACTIVITY_MEMORY_KIND_DEVICE : CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE};
    sim_emit(&copy, operation->end);
}

static void trace_set(const struct sim_operation *operation)
{
    sim_memset set = {.kind = CUPTI_ACTIVITY_KIND_MEMSET,
                      ON_THE_GPU(operation),
                      .bytes = operation->bytes,
                      .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE};
    sim_emit(&set, operation->end);
}

static void describe_context(CUpti_ActivityKind kind, uint32_t correlation)
{
    sim_context context = {.kind = CUPTI_ACTIVITY_KIND_CONTEXT,
                           .contextId = CONTEXT_ID,
                           .computeApiKind = CUPTI_ACTIVITY_COMPUTE_API_CUDA,
                           .nullStreamId = NULL_STREAM};
    sim_stream stream = {.kind = CUPTI_ACTIVITY_KIND_STREAM,
                         .contextId = CONTEXT_ID,
                         .streamId = NULL_STREAM,
                         .flag = CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NULL,
                         .correlationId = correlation};
    if (kind == CUPTI_ACTIVITY_KIND_CONTEXT)
        sim_emit(&context, 0);
    if (kind == CUPTI_ACTIVITY_KIND_STREAM)
        sim_emit(&stream, 0);
}

static void trace_context(const struct sim_operation *operation)
{
    CUpti_ResourceData resource = {.context = (CUcontext)&sim};
    sim.has_context = true;
    sim_notify(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED, &resource);
    describe_context(CUPTI_ACTIVITY_KIND_CONTEXT, operation->correlation);
    describe_context(CUPTI_ACTIVITY_KIND_STREAM, operation->correlation);
}

void sim_on_driver_ready(void)
{
    sim.driver_is_ready = true;
    describe_device();
    sim_notify(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CU_INIT_FINISHED,
               &(CUpti_ResourceData){0});
}

void sim_describe_existing(CUpti_ActivityKind kind)
{
    if (kind == CUPTI_ACTIVITY_KIND_DEVICE && sim.driver_is_ready)
        describe_device();
    if (sim.has_context)
        describe_context(kind, 0);
}

static void trace_call(const struct sim_operation *operation)
{
    CUpti_CallbackDomain domain = sim_domain_of(operation->name);
    sim_api call = {.kind = domain == CUPTI_CB_DOMAIN_DRIVER_API ? CUPTI_ACTIVITY_KIND_DRIVER
                                                                 : CUPTI_ACTIVITY_KIND_RUNTIME,
                    .cbid = sim_api_id(domain, operation->name),
                    .start = operation->start,
                    .end = operation->end,
                    .processId = (uint32_t)getpid(),
                    .correlationId = operation->correlation};
    if (!sim_is_muted(&call))
        sim_emit(&call, 0);
}

void sim_trace_operation(const struct sim_operation *operation)
{
    static void (*const tracers[])(const struct sim_operation *) = {
        [SIM_CALL] = trace_call,     [SIM_KERNEL] = trace_kernel, [SIM_COPY_IN] = trace_copy,
        [SIM_COPY_OUT] = trace_copy, [SIM_SET] = trace_set,       [SIM_CONTEXT] = trace_context,
    };
    tracers[operation->type](operation);
}
