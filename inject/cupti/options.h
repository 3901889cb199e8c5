/* Passes the settings that tune CUPTI on to it. One that it lacks or refuses gets a warning. */
#pragma once

#include "inject/cupti/api.h"
#include "inject/session.h"

/* Call before any kind is enabled. */
void gt_cupti_apply_options(const struct gt_cupti *cupti, struct gt_session *session);
/* Call once the driver is ready, before the first context. */
void gt_cupti_apply_late_options(const struct gt_cupti *cupti, struct gt_session *session);
