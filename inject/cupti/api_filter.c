#include "inject/cupti/api_filter.h"

#include "inject/api_choice.h"

/* Queries that frameworks make around every launch, and that never wait for the GPU. */
static const char *const chatty[] = {
    "cuCtxGetCurrent",
    "cuCtxGetDevice",
    "cuDeviceGetAttribute",
    "cuDevicePrimaryCtxGetState",
    "cuGetProcAddress",
    "cuKernelGetAttribute",
    "cuKernelGetName",
    "cuPointerGetAttribute",
    "cuStreamGetCaptureInfo",
    "cuStreamIsCapturing",
    "cudaDeviceGetAttribute",
    "cudaGetDevice",
    "cudaGetLastError",
    "cudaPeekAtLastError",
    "cudaStreamGetCaptureInfo",
    "cudaStreamIsCapturing",
    NULL,
};

static struct gt_api_group group_of(int kind, bool *muted, const struct gt_cupti_layouts *layouts,
                                    const struct gt_session *session)
{
    return (struct gt_api_group){gt_cupti_calls_of(layouts, kind), muted, session->kinds.has[kind]};
}

void gt_api_filter_init(struct gt_api_filter *filter, const struct gt_cupti *cupti,
                        const struct gt_cupti_layouts *layouts, struct gt_session *session)
{
    const char *list = session->settings.api;
    if (cupti->ActivityEnableDriverApi && cupti->ActivityEnableRuntimeApi) {
        const struct gt_api_group groups[] = {
            group_of(GT_CUPTI_ACTIVITY_KIND_DRIVER, filter->muted[0], layouts, session),
            group_of(GT_CUPTI_ACTIVITY_KIND_RUNTIME, filter->muted[1], layouts, session)};
        gt_api_choose(&(struct gt_api){"CUDA", chatty, groups, GT_COUNT(groups)}, session);
    } else if (strcasecmp(list, "default") != 0 && strcasecmp(list, "all") != 0) {
        gt_session_warn(session, "GTRACE_API needs the CUPTI of CUDA 12.5 or later; recording "
                                 "every call");
    }
}

void gt_api_filter_apply(const struct gt_api_filter *filter, const struct gt_cupti *cupti, int kind)
{
    bool is_runtime = kind == GT_CUPTI_ACTIVITY_KIND_RUNTIME;
    if (!is_runtime && kind != GT_CUPTI_ACTIVITY_KIND_DRIVER)
        return;
    for (uint32_t id = 0; id < GT_MAX_WORDS; id++)
        if (filter->muted[is_runtime][id])
            (is_runtime ? cupti->ActivityEnableRuntimeApi : cupti->ActivityEnableDriverApi)(id, 0);
}
