/* The stand-in libcupti's calls that choose what is recorded. Each checks that it comes when
 * NVIDIA's headers say it must, and notes what it was asked in the file that SIM_CALLS names. */

#include <stdarg.h>
#include <stdio.h>

#include "state.h"

/* These need the others first. */
#include <Openacc/cupti_openacc.h>
#include <Openmp/cupti_openmp.h>

enum {
    ATTRIBUTE_PER_THREAD = 9,
    ATTRIBUTE_THREAD_ID_TYPE = 21
};

void sim_note(const char *format, ...)
{
    const char *path = getenv("SIM_CALLS");
    FILE *file = path ? fopen(path, "ae") : NULL;
    if (!file)
        return;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fputc('\n', file);
    fclose(file);
}

static atomic_bool *muted_calls(uint32_t kind)
{
    if (kind != CUPTI_ACTIVITY_KIND_DRIVER && kind != CUPTI_ACTIVITY_KIND_RUNTIME)
        return NULL;
    return sim.muted[kind == CUPTI_ACTIVITY_KIND_RUNTIME];
}

bool sim_is_muted(const void *record)
{
    const sim_api *call = record;
    return muted_calls(call->kind) && call->cbid < SIM_CALLBACK_IDS &&
           muted_calls(call->kind)[call->cbid];
}

CUptiResult sim_enable(CUpti_ActivityKind kind, bool dump)
{
    bool serial = kind == CUPTI_ACTIVITY_KIND_KERNEL;
    if (!sim_record_size(kind))
        return CUPTI_ERROR_INVALID_KIND;
    if (kind == sim_option("SIM_REFUSE_KIND") || sim_option("SIM_REFUSE_ALL") ||
        (kind == CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER && !sim.counters_are_configured) ||
        ((serial || kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) &&
         sim.enabled[serial ? CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL : CUPTI_ACTIVITY_KIND_KERNEL]))
        return CUPTI_ERROR_NOT_COMPATIBLE;
    sim_note("enable %s", sim_kinds[kind].name);
    for (int id = 0; muted_calls(kind) && id < SIM_CALLBACK_IDS; id++)
        muted_calls(kind)[id] = false;
    sim.enabled[kind] = true;
    sim.was_enabled = true;
    if (kind == CUPTI_ACTIVITY_KIND_MEMCPY)
        sim.enabled[CUPTI_ACTIVITY_KIND_MEMCPY2] = true;
    if (dump)
        sim_describe_existing(kind);
    return sim_initialise();
}

CUptiResult sim_disable(CUpti_ActivityKind kind)
{
    if (!sim_record_size(kind))
        return CUPTI_ERROR_INVALID_KIND;
    sim.enabled[kind] = false;
    return CUPTI_SUCCESS;
}

CUptiResult sim_enable_call(CUpti_ActivityKind kind, uint32_t id, bool on)
{
    if (id >= SIM_CALLBACK_IDS)
        return CUPTI_ERROR_INVALID_PARAMETER;
    muted_calls(kind)[id] = !on;
    return CUPTI_SUCCESS;
}

CUptiResult sim_set_attribute(int attribute, const size_t *size, const void *value)
{
    bool is_size = attribute <= CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_POOL_LIMIT || attribute == 10;
    bool is_type = attribute == ATTRIBUTE_THREAD_ID_TYPE;
    if (*size != (is_size ? sizeof(size_t) : is_type ? sizeof(int) : sizeof(uint8_t)))
        return CUPTI_ERROR_PARAMETER_SIZE_NOT_SUFFICIENT;
    if (sim.was_enabled || (attribute == ATTRIBUTE_PER_THREAD && sim.request))
        return CUPTI_ERROR_INVALID_OPERATION;
    size_t number = is_size ? *(const size_t *)value : *(const uint8_t *)value;
    if (attribute == CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER)
        sim.zeroed_by_client = number;
    else if (attribute == ATTRIBUTE_PER_THREAD)
        sim.per_thread = number;
    else if (is_type)
        sim.system_thread_ids = number == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM;
    else
        sim_note("attribute %d %zu", attribute, number);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    SIM_OLDER_CALL();
    return sim_enable(kind, false);
}

CUptiResult cuptiActivityEnableAndDump(CUpti_ActivityKind kind)
{
    SIM_OLDER_CALL();
    return sim_enable(kind, true);
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    SIM_OLDER_CALL();
    return sim_disable(kind);
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute, size_t *size, void *value)
{
    SIM_OLDER_CALL();
    return sim_set_attribute(attribute, size, value);
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type)
{
    SIM_OLDER_CALL();
    return sim_set_attribute(ATTRIBUTE_THREAD_ID_TYPE, &(size_t){sizeof(type)}, &type);
}

/* SIM_MISSING_COUNTERS is how many of the kinds of counter the platform lacks, from the last. */
CUptiResult
cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig *config,
                                           uint32_t count)
{
    if (!sim.driver_is_ready)
        return CUPTI_ERROR_NOT_INITIALIZED;
    for (uint32_t i = 0; i < count; i++)
        if (!config[i].enable || config[i].kind + sim_option("SIM_MISSING_COUNTERS") >=
                                     CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_COUNT)
            return CUPTI_ERROR_UM_PROFILING_NOT_SUPPORTED;
    sim_note("counters %u", count);
    sim.counters_are_configured = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityConfigurePCSampling(CUcontext context,
                                             CUpti_ActivityPCSamplingConfig *config)
{
    if (!context || config->size != sizeof(*config))
        return CUPTI_ERROR_INVALID_PARAMETER;
    sim_note("pc_sampling %d", config->samplingPeriod);
    return CUPTI_SUCCESS;
}

#define SWITCH(name, is_in_time)                      \
    CUptiResult cuptiActivityEnable##name(uint8_t on) \
    {                                                 \
        SIM_OLDER_CALL();                             \
        if (!(is_in_time))                            \
            return CUPTI_ERROR_INVALID_OPERATION;     \
        sim_note(#name " %d", on);                    \
        return CUPTI_SUCCESS;                         \
    }

SWITCH(LatencyTimestamps, !sim.driver_is_ready)
SWITCH(LaunchAttributes, true)

#if CUPTI_API_VERSION >= 26
SWITCH(DeviceGraph, !sim.driver_is_ready)
SWITCH(AllocationSource, true)
SWITCH(AllSyncRecords, true)
SWITCH(HWTrace, sim.driver_is_ready && !sim.has_context)

CUptiResult cuptiActivityEnableDriverApi(CUpti_CallbackId id, uint8_t on)
{
    SIM_OLDER_CALL();
    return sim_enable_call(CUPTI_ACTIVITY_KIND_DRIVER, id, on);
}

CUptiResult cuptiActivityEnableRuntimeApi(CUpti_CallbackId id, uint8_t on)
{
    SIM_OLDER_CALL();
    return sim_enable_call(CUPTI_ACTIVITY_KIND_RUNTIME, id, on);
}
#endif

#if CUPTI_API_VERSION >= 130000
SWITCH(CudaEventDeviceTimestamps, true)
#endif

CUptiResult cuptiOpenACCInitialize(void *register_function, void *unregister_function, void *lookup)
{
    sim_note("openacc %p %p %p", register_function, unregister_function, lookup);
    return CUPTI_SUCCESS;
}

int cuptiOpenMpInitialize_v2(ompt_function_lookup_t lookup, int device, ompt_data_t *tool_data)
{
    sim_note("openmp %d", device);
    return 1;
}
