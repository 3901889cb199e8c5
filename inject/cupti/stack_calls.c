#include "inject/cupti/stack_calls.h"

#include "inject/cupti/library.h"
#include "inject/stacks/launches.h"

static const struct {
    int kind, domain;
} sides[] = {
    {GT_CUPTI_ACTIVITY_KIND_DRIVER, GT_CUPTI_CB_DOMAIN_DRIVER_API},
    {GT_CUPTI_ACTIVITY_KIND_RUNTIME, GT_CUPTI_CB_DOMAIN_RUNTIME_API},
};

void gt_stack_calls_init(struct gt_stack_calls *calls, const struct gt_cupti *cupti,
                         const struct gt_cupti_layouts *layouts, struct gt_session *session)
{
    if (!gt_launch_stacks_start(session))
        return;
    calls->cupti = cupti;
    calls->session = session;
    for (size_t side = 0; side < GT_COUNT(sides); side++) {
        const struct gt_words *names = gt_cupti_calls_of(layouts, sides[side].kind);
        for (size_t i = 0; i < names->count; i++)
            calls->wanted[side][names->items[i].value] =
                gt_call_deserves_stack(names->items[i].name);
    }
}

void gt_stack_calls_listen(struct gt_stack_calls *calls, bool on)
{
    const struct gt_cupti *cupti = calls->cupti;
    int result = GT_CUPTI_ERROR_NOT_SUPPORTED;
    bool any = false;
    if (!cupti)
        return;
    for (size_t side = 0; side < GT_COUNT(sides); side++)
        for (uint32_t id = 0; id < GT_MAX_WORDS; id++)
            if (calls->wanted[side][id]) {
                result = cupti->EnableCallback(on, cupti->subscriber, sides[side].domain, id);
                any |= !result;
            }
    if (on && !any && !calls->warned) {
        calls->warned = true;
        gt_session_warn(calls->session,
                        "CUPTI refuses API callbacks (%s); launch stacks are not recorded",
                        gt_cupti_result_name(cupti, result));
    }
}

bool gt_stack_calls_handle(const struct gt_stack_calls *calls, int domain, uint32_t id,
                           const void *event)
{
    bool is_runtime = domain == GT_CUPTI_CB_DOMAIN_RUNTIME_API;
    if ((!is_runtime && domain != GT_CUPTI_CB_DOMAIN_DRIVER_API) || id >= GT_MAX_WORDS ||
        !calls->wanted[is_runtime][id])
        return false;
    const struct gt_cupti_api_event *call = event;
    if (call->site == GT_CUPTI_API_ENTER && call->correlation_id)
        gt_launch_stack_take(call->correlation_id, (uintptr_t)calls->cupti->GetVersion);
    return true;
}
