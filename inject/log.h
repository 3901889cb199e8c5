/* One-line messages on stderr. They leave errno alone and never raise SIGPIPE. */
#pragma once

#include "writer/base/macros.h"

enum gt_log_level {
    GT_LOG_OFF,
    GT_LOG_WARNING,
    GT_LOG_INFO,
    GT_LOG_DEBUG
};

void gt_log_set_level(enum gt_log_level level);
void gt_log(enum gt_log_level level, const char *format, ...) GT_PRINTF(2);
