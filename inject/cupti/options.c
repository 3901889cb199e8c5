#include "inject/cupti/options.h"

#include "inject/cupti/library.h"

typedef int switch_function(uint8_t on);

struct target {
    const struct gt_cupti *cupti;
    struct gt_session *session;
};

static void check(struct target target, const char *variable, int result)
{
    if (result)
        gt_session_warn(target.session, "CUPTI refuses %s (%s); recording without it", variable,
                        gt_cupti_result_name(target.cupti, result));
}

/* A CUPTI that is shared takes an attribute in place of each of the older functions. */
static void set_switch(struct target target, const char *variable, switch_function *function,
                       int attribute, uint8_t on)
{
    if (target.cupti->shared)
        check(target, variable,
              target.cupti->ActivitySetAttribute(attribute, &(size_t){sizeof(on)}, &on));
    else if (function)
        check(target, variable, function(on));
    else
        gt_session_warn(target.session, "%s needs a newer CUPTI than %s; recording without it",
                        variable, target.cupti->path);
}

static void set_size(struct target target, const char *variable, int attribute, size_t value)
{
    if (value)
        check(target, variable,
              target.cupti->ActivitySetAttribute(attribute, &(size_t){sizeof(value)}, &value));
}

#define SET_SWITCH(variable, function, attribute, on)             \
    set_switch(target, variable, cupti->ActivityEnable##function, \
               GT_CUPTI_ACTIVITY_ATTR_ENABLE_##attribute, on)

static void apply_graph_options(struct target target)
{
    const struct gt_cupti *cupti = target.cupti;
    const struct gt_session *session = target.session;
    /* Tools that share CUPTI must agree on one graph mode. */
    if (cupti->shared && session->kinds.has[GT_CUPTI_ACTIVITY_KIND_GRAPH_TRACE])
        set_switch(target, "GTRACE_GRAPHS", NULL,
                   GT_CUPTI_ACTIVITY_ATTR_ENABLE_MULTI_SUBSCRIBER_GRAPH_TRACE, 1);
    if (session->settings.device_graphs ||
        session->kinds.has[GT_CUPTI_ACTIVITY_KIND_DEVICE_GRAPH_TRACE])
        SET_SWITCH("GTRACE_DEVICE_GRAPHS", DeviceGraph, DEVICE_GRAPH_TRACE, 1);
}

static void apply_hardware_trace(struct target target)
{
    const struct gt_cupti *cupti = target.cupti;
    if (target.session->settings.hardware_trace)
        SET_SWITCH("GTRACE_HARDWARE_TRACE", HWTrace, HES, 1);
}

void gt_cupti_apply_options(const struct gt_cupti *cupti, struct gt_session *session)
{
    const struct gt_settings *settings = &session->settings;
    struct target target = {cupti, session};
    set_size(target, "GTRACE_DEVICE_BUFFER_SIZE", GT_CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE,
             settings->device_buffer_size);
    set_size(target, "GTRACE_DEVICE_BUFFER_LIMIT", GT_CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_POOL_LIMIT,
             settings->device_buffer_limit);
    set_size(target, "GTRACE_CDP_BUFFER_SIZE", GT_CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE_CDP,
             settings->cdp_buffer_size);
    set_size(target, "GTRACE_GRAPH_BUFFER_SIZE",
             GT_CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE_DEVICE_GRAPHS, settings->graph_buffer_size);
    apply_graph_options(target);
    if (settings->latency_timestamps && settings->hardware_trace)
        gt_session_warn(session, "GTRACE_LATENCY_TIMESTAMPS and GTRACE_HARDWARE_TRACE exclude each "
                                 "other; using the hardware trace");
    else if (settings->latency_timestamps)
        SET_SWITCH("GTRACE_LATENCY_TIMESTAMPS", LatencyTimestamps, KERNEL_LATENCY_TIMESTAMPS, 1);
    if (settings->launch_attributes)
        SET_SWITCH("GTRACE_LAUNCH_ATTRIBUTES", LaunchAttributes, KERNEL_LAUNCH_ATTRIBUTES, 1);
    if (settings->sync_records != GT_SYNC_RECORDS_AUTO)
        SET_SWITCH("GTRACE_SYNC_RECORDS", AllSyncRecords, ALL_SYNC_RECORDS,
                   settings->sync_records == GT_SYNC_RECORDS_ALL);
    if (settings->allocation_source)
        SET_SWITCH("GTRACE_ALLOCATION_SOURCE", AllocationSource, ALLOCATION_SOURCE_TRACKING, 1);
    if (settings->event_timestamps)
        SET_SWITCH("GTRACE_EVENT_TIMESTAMPS", CudaEventDeviceTimestamps,
                   CUDA_EVENT_DEVICE_TIMESTAMPS, 1);
    if (cupti->shared)
        apply_hardware_trace(target);
}

void gt_cupti_apply_late_options(const struct gt_cupti *cupti, struct gt_session *session)
{
    if (!cupti->shared)
        apply_hardware_trace((struct target){cupti, session});
}
