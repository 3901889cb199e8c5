/* HIP's runtime calls, by the SDK's number for each. */
#pragma once

#include "inject/rocm/library.h"
#include "inject/session.h"

struct gt_hip_calls {
    struct gt_word names[GT_MAX_WORDS];
    size_t count;
    bool deserves_stack[GT_MAX_WORDS];
    /* Those that GTRACE_API selects. */
    int32_t wanted[GT_MAX_WORDS];
    size_t wanted_count;
};

/* `calls` is zeroed. The names stay the SDK's. */
void gt_hip_calls_init(struct gt_hip_calls *calls, const struct gt_rocp *sdk,
                       struct gt_session *session);

static inline const char *gt_hip_call_name(const struct gt_hip_calls *calls, int32_t operation)
{
    return (size_t)operation < calls->count ? calls->names[operation].name : NULL;
}
