/* When a process records. A window is a stretch of recording with a file of its own; with no
 * window settings there is one, from start to exit. Sources join, and triggers open and close. */
#pragma once

#include "inject/session.h"

/* `begin` and `end` run on whichever thread opens or closes a window, and must be quick. */
struct gt_window_source {
    void (*begin)(void);
    void (*end)(void);
    /* After `end`, on the window's thread: hands the writer what is left. It may wait for the GPU,
     * but for no more than a second once `hurry` is set. */
    void (*drain)(const atomic_bool *hurry);
};

enum gt_trigger {
    GT_TRIGGER_NONE,
    GT_TRIGGER_TIME,
    GT_TRIGGER_PROFILER_API,
    GT_TRIGGER_RANGE,
    GT_TRIGGER_COMMAND,
};

enum gt_opening {
    GT_WINDOW_OPENED,
    GT_WINDOW_WAS_OPEN,
    GT_WINDOW_NOT_YET, /* the delay has not passed */
    GT_WINDOW_NO_MORE, /* every window has been used, or the process is exiting */
    GT_WINDOW_STUCK,   /* the window before has still not been written */
};

enum gt_trigger gt_window_trigger(const struct gt_settings *settings);
/* The session has been started. If a window is open, the source begins before this returns. */
void gt_window_join(struct gt_session *session, const struct gt_window_source *source);

/* Returns once the sources record. A `duration` of 0 means the one in the settings. */
enum gt_opening gt_window_open(uint64_t duration);
/* Returns once the sources have stopped; the file is closed soon after. False if none was open. */
bool gt_window_close(void);
/* Waits for the last window's file. False if that is not closed by the deadline. */
bool gt_window_outcome(struct gt_outcome *outcome, uint64_t deadline);
bool gt_window_is_open(void);
bool gt_window_delay_has_passed(void);
unsigned gt_window_source_count(void);

/* These three have the window's thread do the work, and are false if it has not by the deadline.
 * They are safe in a signal handler, and do nothing in a process that does not record. */

/* Closes the window and its file now. Work that is still running is kept without times. */
bool gt_window_cut_short(uint64_t deadline);
/* The same for a process that is about to leave; no window opens afterwards. */
bool gt_window_pause(uint64_t deadline);
/* Undoes a pause: a window that it closed goes on, in a new file. */
bool gt_window_resume(uint64_t deadline);

/* At exit: opens no more, and waits for a file that is being closed. An open
 * window's sources go on, and the session closes its file. */
void gt_window_finish(uint64_t deadline);
/* For the child of a fork, which starts afresh. */
void gt_window_after_fork(void);
