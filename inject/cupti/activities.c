#include "inject/cupti/activities.h"

#include "inject/cupti/library.h"
#include "inject/cupti/options.h"

enum {
    COUNTERS = GT_CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER,
    PC_SAMPLING = GT_CUPTI_ACTIVITY_KIND_PC_SAMPLING,
};

void gt_activities_init(struct gt_activities *activities, const struct gt_cupti *cupti,
                        const struct gt_cupti_layouts *layouts, struct gt_session *session)
{
    struct gt_kind_set kinds = session->kinds;
    gt_kinds_add_newer(&kinds, layouts->release);
    for (int kind = 0; kind < GT_CUPTI_MAX_KINDS; kind++)
        activities->wanted[kind] = kinds.has[kind];
    activities->cupti = cupti;
    activities->session = session;
    gt_api_filter_init(&activities->filter, cupti, layouts, session);
    gt_cupti_apply_options(cupti, session);
}

bool gt_activities_need_resource_events(const struct gt_activities *activities)
{
    return activities->wanted[COUNTERS] || activities->wanted[PC_SAMPLING] ||
           activities->session->settings.hardware_trace;
}

static void refuse(struct gt_activities *activities, int kind, int result)
{
    const char *name = gt_words_find(&gt_cupti_kind_names, (uint64_t)kind);
    const char *reason = gt_cupti_result_name(activities->cupti, result);
    /* Device graphs' records come with the option that choosing them has turned on. */
    if (!atomic_exchange(&activities->wanted[kind], false) ||
        kind == GT_CUPTI_ACTIVITY_KIND_DEVICE_GRAPH_TRACE)
        return;
    if (name)
        gt_session_warn(activities->session, "CUPTI refuses to record %s (%s)", name, reason);
    else
        gt_session_warn(activities->session, "CUPTI refuses to record kind_%d (%s)", kind, reason);
}

static void enable(struct gt_activities *activities, int kind, bool late)
{
    const struct gt_cupti *cupti = activities->cupti;
    if (!activities->wanted[kind] || (kind == COUNTERS && !activities->counters_are_configured))
        return;
    int result = late ? cupti->ActivityEnableAndDump(kind) : cupti->ActivityEnable(kind);
    if (result)
        refuse(activities, kind, result);
    else
        gt_api_filter_apply(&activities->filter, cupti, kind);
}

void gt_activities_enable(struct gt_activities *activities, bool late)
{
    activities->on = true;
    for (int kind = 0; kind < GT_CUPTI_MAX_KINDS; kind++)
        enable(activities, kind, late);
}

void gt_activities_disable(struct gt_activities *activities)
{
    if (!atomic_exchange(&activities->on, false))
        return;
    for (int kind = 0; kind < GT_CUPTI_MAX_KINDS; kind++)
        if (activities->wanted[kind])
            activities->cupti->ActivityDisable(kind);
}

/* One counter that the platform lacks spoils the whole request, so ask for less until one is
 * granted: every counter, then transfers and faults, then transfers. */
static int configure_counters(const struct gt_cupti *cupti)
{
    static const int scopes[] = {
        GT_CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES,
        GT_CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_SINGLE_DEVICE};
    enum {
        COUNT = GT_CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD
    };
    int result = GT_CUPTI_ERROR_UNKNOWN;
    for (uint32_t count = COUNT; result && count >= 2; count /= 2) {
        for (size_t scope = 0; result && scope < GT_COUNT(scopes); scope++) {
            alignas(8) struct gt_cupti_counter_config configs[COUNT];
            for (int i = 0; i < COUNT; i++)
                configs[i] = (struct gt_cupti_counter_config){scopes[scope], i + 1, .enable = 1};
            result = cupti->ActivityConfigureUnifiedMemoryCounter(configs, count);
        }
    }
    return result;
}

void gt_activities_on_driver_ready(struct gt_activities *activities)
{
    if (atomic_exchange(&activities->driver_is_ready, true))
        return;
    gt_cupti_apply_late_options(activities->cupti, activities->session);
    if (!activities->wanted[COUNTERS])
        return;
    int result = configure_counters(activities->cupti);
    if (result)
        refuse(activities, COUNTERS, result);
    activities->counters_are_configured = !result;
    if (activities->on)
        enable(activities, COUNTERS, false);
}

void gt_activities_on_context(struct gt_activities *activities, void *context)
{
    const struct gt_cupti *cupti = activities->cupti;
    gt_activities_on_driver_ready(activities); /* in case we subscribed too late to hear of it */
    if (!activities->wanted[PC_SAMPLING] || !cupti->ActivityConfigurePCSampling)
        return;
    alignas(8) struct gt_cupti_pc_sampling_config config = {
        sizeof(config), GT_CUPTI_ACTIVITY_PC_SAMPLING_PERIOD_MIN +
                            (int)activities->session->settings.pc_sampling_period};
    int result = cupti->ActivityConfigurePCSampling(context, &config);
    if (result)
        gt_session_warn(activities->session, "CUPTI refuses GTRACE_PC_SAMPLING_PERIOD (%s)",
                        gt_cupti_result_name(cupti, result));
}
