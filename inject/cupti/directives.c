#include "inject/cupti/directives.h"

#include "inject/cupti/library.h"

bool gt_wants_openacc(const struct gt_session *session)
{
    const bool *has = session->kinds.has;
    return has[GT_CUPTI_ACTIVITY_KIND_OPENACC_DATA] || has[GT_CUPTI_ACTIVITY_KIND_OPENACC_LAUNCH] ||
           has[GT_CUPTI_ACTIVITY_KIND_OPENACC_OTHER];
}

void gt_introduce_openacc(const struct gt_cupti *cupti, struct gt_session *session,
                          void *register_function, void *unregister_function, void *lookup)
{
    int result = cupti->OpenACCInitialize
                     ? cupti->OpenACCInitialize(register_function, unregister_function, lookup)
                     : GT_CUPTI_ERROR_NOT_SUPPORTED;
    if (result)
        gt_session_warn(session, "CUPTI refuses to follow OpenACC (%s)",
                        gt_cupti_result_name(cupti, result));
}

bool gt_wants_openmp(const struct gt_session *session, bool cupti_runs)
{
    return session->kinds.has[GT_CUPTI_ACTIVITY_KIND_OPENMP] &&
           (cupti_runs || strcasestr(session->settings.kinds, "openmp"));
}

/* The runtime calls this without looking whether it is there. */
static void finalize(void *tool_data)
{
}

struct gt_openmp_tool *gt_introduce_openmp(const struct gt_cupti *cupti)
{
    static struct gt_openmp_tool tool = {.finalize = finalize};
    tool.initialize = cupti->OpenMpInitialize_v2;
    return tool.initialize ? &tool : NULL;
}
