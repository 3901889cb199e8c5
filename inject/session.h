/* The capture of one process: its settings and its writer, which every source shares. When it
 * records is window.h's business. Everything is thread-safe. */
#pragma once

#include "inject/cupti/kinds.h"
#include "inject/outcome.h"
#include "inject/settings.h"
#include "writer/writer.h"

struct gt_session {
    pid_t owner;               /* a forked child must leave its parent's session alone */
    struct gt_session *parent; /* the one that a fork left behind, which is never freed */
    struct gt_settings settings;
    struct gt_kind_set kinds;
    struct gt_bytes path, manifest;
    bool in_parts;
    atomic_bool in_manifest, closed;
    atomic_uint files_ended; /* not counting parts, which repeat the descriptions by themselves */
    struct gt_writer *_Atomic writer; /* NULL until started */

    /* Guarded by the session lock. */
    struct gt_bytes metadata; /* a payload */
    atomic_uint window;       /* the number of the window being recorded; 0 without windows */
};

/* Reads the settings, once per process, and starts nothing. NULL if memory has run out. */
struct gt_session *gt_session_open(void);
/* Starts the writer and its threads, unless they run already. Failure is reported on stderr. */
bool gt_session_start(struct gt_session *session, bool descriptions_are_activity);
/* Adds a fact to every file's metadata. A file that is under way gets it as a record. */
void gt_session_describe(struct gt_session *session, const char *key, const char *value);
/* Tells the user on stderr, and in the trace once the writer runs. */
void gt_session_warn(struct gt_session *session, const char *format, ...) GT_PRINTF(2);

/* Puts the window's number in the next file's metadata. */
void gt_session_number_file(struct gt_session *session, unsigned window);
/* Closes the current file and reports it. Later records start a new one. */
void gt_session_end_file(struct gt_session *session, struct gt_outcome *outcome);
/* Closes this process's trace, if it has one. Calls no source. */
void gt_session_close(uint64_t deadline);
/* For the child of a fork, whose next gt_session_open starts afresh. */
void gt_session_after_fork(void);
