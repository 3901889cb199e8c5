/* A progress line on stderr, for work that takes more than a moment. */
#pragma once

/* For gt_job's `progress`. Use it only when stderr is a terminal. */
void gt_progress_show(double share_done);
/* Erases the line, so that something else can be printed. */
void gt_progress_yield(void);
