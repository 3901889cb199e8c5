/* The calls that name their subscriber, with which CUPTI serves several tools from CUDA 13.3. */
#include "state.h"

#if CUPTI_API_VERSION >= 130300

static _Atomic CUpti_BuffersCallbackRequestFunc_v2 client_request;
static _Atomic CUpti_BuffersCallbackCompleteFunc_v2 client_complete;

static void check(CUpti_SubscriberHandle handle)
{
    if (!sim.shared || handle != (CUpti_SubscriberHandle)&sim)
        sim_crash("a _v2 call does not name a subscriber that shares");
}

CUptiResult cuptiSubscribe_v2(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback,
                              void *data, CUpti_SubscriberParams *params)
{
    if (params->structSize != CUpti_SubscriberParams_STRUCT_SIZE)
        return CUPTI_ERROR_INVALID_PARAMETER;
    if (!params->allowMultipleSubscribers)
        return cuptiSubscribe(handle, callback, data);
    if (sim_option("SIM_CANNOT_SHARE"))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    sim.shared = true;
    return sim_subscribe(handle, callback, data);
}

static void request(uint8_t **buffer, size_t *size, size_t *max_records)
{
    client_request(buffer, size, max_records, &(CUpti_BufferCallbackRequestInfo){sizeof(size_t)});
}

static void complete(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
    CUpti_BufferCallbackCompleteInfo info = {sizeof(info)};
    client_complete(buffer, size, used, &info);
}

CUptiResult cuptiActivityRegisterCallbacks_v2(CUpti_SubscriberHandle handle,
                                              CUpti_BuffersCallbackRequestFunc_v2 on_request,
                                              CUpti_BuffersCallbackCompleteFunc_v2 on_complete)
{
    check(handle);
    client_request = on_request;
    client_complete = on_complete;
    sim.complete = complete;
    sim.request = request;
    return sim_initialise();
}

CUptiResult cuptiActivitySetAttribute_v2(CUpti_SubscriberHandle handle,
                                         CUpti_ActivityAttribute attribute, size_t *size,
                                         void *value)
{
    check(handle);
    /* CUPTI takes these only before a subscriber has asked to share. */
    if (attribute == CUPTI_ACTIVITY_ATTR_ENABLE_HES ||
        attribute == CUPTI_ACTIVITY_ATTR_ENABLE_MULTI_SUBSCRIBER_GRAPH_TRACE)
        return CUPTI_ERROR_NOT_SUPPORTED;
    return sim_set_attribute(attribute, size, value);
}

CUptiResult cuptiActivityEnable_v2(CUpti_SubscriberHandle handle, CUpti_ActivityKind kind,
                                   CUpti_ActivityConfig *config)
{
    check(handle);
    return sim_enable(kind, false);
}

CUptiResult cuptiActivityEnableAndDump_v2(CUpti_SubscriberHandle handle, CUpti_ActivityKind kind,
                                          CUpti_ActivityConfig *config)
{
    check(handle);
    return sim_enable(kind, true);
}

CUptiResult cuptiActivityDisable_v2(CUpti_SubscriberHandle handle, CUpti_ActivityKind kind,
                                    CUpti_ActivityConfig *config)
{
    check(handle);
    return sim_disable(kind);
}

CUptiResult cuptiActivityEnableDriverApi_v2(CUpti_SubscriberHandle handle, CUpti_CallbackId id,
                                            uint8_t on)
{
    check(handle);
    return sim_enable_call(CUPTI_ACTIVITY_KIND_DRIVER, id, on);
}

CUptiResult cuptiActivityEnableRuntimeApi_v2(CUpti_SubscriberHandle handle, CUpti_CallbackId id,
                                             uint8_t on)
{
    check(handle);
    return sim_enable_call(CUPTI_ACTIVITY_KIND_RUNTIME, id, on);
}

CUptiResult cuptiActivityGetNextRecord_v2(CUpti_SubscriberHandle handle, uint8_t *buffer,
                                          size_t valid, CUpti_Activity **record)
{
    check(handle);
    return sim_next_record(buffer, valid, record);
}

CUptiResult cuptiActivityGetNumDroppedRecords_v2(CUpti_SubscriberHandle handle, CUcontext context,
                                                 uint32_t stream, size_t *dropped)
{
    check(handle);
    *dropped = atomic_exchange(&sim.dropped_unreported, 0);
    return CUPTI_SUCCESS;
}

#endif
