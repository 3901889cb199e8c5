#include "inject/rocm/calls.h"

#include "inject/api_choice.h"
#include "inject/stacks/launches.h"

/* Queries that frameworks make around every launch, and that never wait for the GPU. */
static const char *const chatty[] = {
    "hipCtxGetCurrent",        "hipDeviceGetAttribute", "hipDevicePrimaryCtxGetState",
    "hipExtGetLastError",      "hipGetDevice",          "hipGetLastError",
    "hipGetProcAddress",       "hipPeekAtLastError",    "hipPointerGetAttribute",
    "hipStreamGetCaptureInfo", "hipStreamIsCapturing",  NULL,
};

void gt_hip_calls_init(struct gt_hip_calls *calls, const struct gt_rocp *sdk,
                       struct gt_session *session)
{
    for (; calls->count < GT_MAX_WORDS; calls->count++) {
        const char *name = NULL;
        uint64_t length;
        if (sdk->query_buffer_tracing_kind_operation_name(GT_ROCP_BUFFER_HIP, (int32_t)calls->count,
                                                          &name, &length) ||
            !name)
            break;
        calls->names[calls->count] = (struct gt_word){calls->count, name};
        calls->deserves_stack[calls->count] = gt_call_deserves_stack(name);
    }
    bool muted[GT_MAX_WORDS] = {};
    struct gt_api_group group = {&(struct gt_words){calls->names, calls->count}, muted, true};
    gt_api_choose(&(struct gt_api){"HIP", chatty, &group, 1}, session);
    for (size_t i = 0; i < calls->count; i++)
        if (!muted[i])
            calls->wanted[calls->wanted_count++] = (int32_t)i;
}
