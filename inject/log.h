/* One-line messages on stderr. They leave errno alone and never raise SIGPIPE. */
#pragma once

#include "writer/base/macros.h"

enum gt_log_level {
    GT_LOG_OFF,
    GT_LOG_WARNING,
    GT_LOG_INFO,
    GT_LOG_DEBUG
};

/* From now on, prints only while descriptor 2 is the file that it is now: a program may close it,
 * and get its number for a file of its own. */
void gt_log_pin_stderr(void);
void gt_log_set_level(enum gt_log_level level);
void gt_log(enum gt_log_level level, const char *format, ...) GT_PRINTF(2);
