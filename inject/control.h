/* The traced process's end of the channel: a thread that sleeps until `gtrace start` or `gtrace
 * stop` calls, and then opens or closes a window. */
#pragma once

#include "inject/session.h"

/* Returns once the process can be reached. An armed one reports failure on stderr. */
void gt_control_listen(struct gt_session *session);
/* For the child of a fork, which must not keep its parent's socket alive. */
void gt_control_after_fork(void);
