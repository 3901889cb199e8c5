/* The CUDA calls at which a launch stack is taken. CUPTI calls back only while a window is open. */
#pragma once

#include "inject/cupti/layouts.h"
#include "inject/session.h"

struct gt_stack_calls {
    const struct gt_cupti *cupti; /* NULL if stacks are off */
    struct gt_session *session;
    bool wanted[2][GT_MAX_WORDS]; /* the driver's calls, then the runtime's */
    bool warned;
};

/* `calls` starts zeroed. */
void gt_stack_calls_init(struct gt_stack_calls *calls, const struct gt_cupti *cupti,
                         const struct gt_cupti_layouts *layouts, struct gt_session *session);
void gt_stack_calls_listen(struct gt_stack_calls *calls, bool on);
/* False if the event is not one of these calls. */
bool gt_stack_calls_handle(const struct gt_stack_calls *calls, int domain, uint32_t id,
                           const void *event);
