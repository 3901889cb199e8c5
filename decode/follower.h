/* Keeps a trace up to date while its file or set grows, or its pipe delivers. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "decode/intake.h"

/* Set the first four members and zero the rest. */
struct gt_follower {
    struct gt_trace *trace;
    /* Waiting ends once this is set, or nobody reads the `output` descriptor any more. */
    const volatile sig_atomic_t *stop;
    int output;
    bool until_closed; /* a closing chunk ends the wait for a pipe too */

    struct gt_intake intake;
    bool saw_writer;       /* the process that the trace names was running on this host */
    bool unheard;          /* nobody reads the output */
    struct gt_error error; /* empty unless following failed */
};

/* Opens the trace from an intake, which it takes over, as soon as it has a file header. */
bool gt_follower_start(struct gt_follower *follower, const char *path, struct gt_intake intake);
/* The same for a rotated set. */
bool gt_follower_start_set(struct gt_follower *follower, const char *path);
/* Waits until the trace has grown; bytes before `needed_from` will not be read again. False at
 * the end: the file was closed, the pipe ended, or the process that was seen writing is gone. */
bool gt_follower_wait(struct gt_follower *follower, uint64_t needed_from);
/* Leaves the trace open. */
void gt_follower_close(struct gt_follower *follower);
