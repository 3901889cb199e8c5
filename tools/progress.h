/* A progress line on stderr, for work that takes more than a moment. */
#pragma once

#include <stdint.h>

/* For gt_job's `progress`. Use it only when stderr is a terminal. */
void gt_progress_show(double share_done);
/* For work whose size is unknown. Shows nothing unless stderr is a terminal. */
void gt_progress_count(const char *verb, uint64_t records);
/* Erases the line, so that something else can be printed. */
void gt_progress_yield(void);
