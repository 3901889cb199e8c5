/* GTRACE_API: which runtime and driver calls CUPTI is told not to record. */
#pragma once

#include "inject/cupti/layouts.h"
#include "inject/session.h"

struct gt_api_filter {
    /* By id: the driver's calls, then the runtime's. */
    bool muted[2][GT_MAX_WORDS];
};

/* Reads the setting, warns of what it cannot do, and says in the metadata what is muted. */
void gt_api_filter_init(struct gt_api_filter *filter, const struct gt_cupti *cupti,
                        const struct gt_cupti_layouts *layouts, struct gt_session *session);
/* Call each time that a kind has been enabled, as that unmutes all of its calls. */
void gt_api_filter_apply(const struct gt_api_filter *filter, const struct gt_cupti *cupti,
                         int kind);
