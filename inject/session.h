/* The capture of one process: its settings and its writer, which every source shares. */
#pragma once

#include "inject/settings.h"
#include "writer/writer.h"

struct gt_session {
    pid_t owner; /* a forked child must leave its parent's session alone */
    struct gt_settings settings;
    struct gt_bytes metadata; /* a payload; sources add to it before the writer starts */
    struct gt_bytes path, manifest;
    bool descriptions_are_activity;
    bool in_manifest;
    struct gt_writer *writer; /* NULL until started */
};

/* Reads the settings, and starts nothing. NULL if memory has run out. Entry points call this and
 * gt_session_start one at a time. */
struct gt_session *gt_session_open(void);
/* Starts the writer and its threads, unless they run already. Failure is reported on stderr. */
bool gt_session_start(struct gt_session *session);
/* Tells the user on stderr, and in the trace once the writer runs. */
void gt_session_warn(struct gt_session *session, const char *format, ...) GT_PRINTF(2);
/* Closes this process's trace, if it has one, in bounded time. Calls no source. */
void gt_session_close(void);
