/* Finds this user's traced processes and gives them a command. */
#pragma once

#include "inject/channel.h"
#include "tools/cli.h"

#define GT_TARGETS_USAGE "[PID|FOLDER...]"
#define GT_TARGETS_HELP                                                                    \
    "A PID stands for that process and all below it, and a FOLDER for every process that " \
    "writes its traces there. The default is the current folder."

struct gt_targets {
    char **words;
    size_t count;
};

/* For an argp parser. */
error_t gt_parse_targets(int key, struct argp_state *state, struct gt_targets *targets);

/* Tells the user what a process answered, and returns the exit status that calls for. */
typedef enum gt_exit gt_reply_handler(pid_t pid, const struct gt_channel_reply *reply);

/* Sends to all of them before waiting for any, so that their windows line up. Only answers of
 * GT_STATUS_DONE and GT_STATUS_ALREADY reach `handle`. Dies if a target names no process that would
 * obey. */
enum gt_exit gt_command_targets(struct gt_targets targets, struct gt_channel_request request,
                                gt_reply_handler *handle);
