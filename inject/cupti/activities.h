/* Turns the chosen kinds on and off, with the set-up that some of them need. A kind that CUPTI
 * refuses gets one warning, and is not asked for again. */
#pragma once

#include "inject/cupti/api_filter.h"

struct gt_activities {
    const struct gt_cupti *cupti;
    struct gt_session *session;
    struct gt_api_filter filter;
    atomic_bool wanted[GT_CUPTI_MAX_KINDS];
    atomic_bool on;
    atomic_bool driver_is_ready, counters_are_configured;
};

/* `activities` is zeroed. The session has been started. */
void gt_activities_init(struct gt_activities *activities, const struct gt_cupti *cupti,
                        const struct gt_cupti_layouts *layouts, struct gt_session *session);
/* Whether the next two need calling. */
bool gt_activities_need_resource_events(const struct gt_activities *activities);
/* These two are called from CUPTI's callbacks, so they take no lock. */
void gt_activities_on_driver_ready(struct gt_activities *activities);
void gt_activities_on_context(struct gt_activities *activities, void *context);

/* When `late`, devices, contexts and streams exist already, and CUPTI is asked to list them. */
void gt_activities_enable(struct gt_activities *activities, bool late);
void gt_activities_disable(struct gt_activities *activities);
