/* The CUPTI source: sets CUPTI up, passes buffers between it and the writer, and drains it at
 * exit. CUPTI is never finalised. */
#pragma once

#include "inject/session.h"

/* Call from the driver's injection hook. Failure gets one line on stderr; the program runs on. */
void gt_cupti_start(struct gt_session *session);
