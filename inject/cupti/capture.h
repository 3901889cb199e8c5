/* The CUPTI source: sets CUPTI up, passes buffers between it and the writer, and drains it at
 * exit. CUPTI is never finalised. */
#pragma once

#include "inject/cupti/api.h"
#include "inject/session.h"

/* Call from the driver's injection hook. Failure gets one line on stderr; the program runs on. */
void gt_cupti_start(struct gt_session *session);
/* For the child of a fork, in which CUPTI may still call us but the writer is gone. */
void gt_cupti_after_fork(void);
/* NULL unless capture has started in this process and CUPTI may be called. */
const struct gt_cupti *gt_cupti_in_use(void);
