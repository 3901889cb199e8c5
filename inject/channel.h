/* How `gtrace start` and `gtrace stop` reach a traced process: a Unix socket in the abstract
 * namespace, which needs no file and vanishes with the process. Its name says whose it is and
 * where its traces go. Each side checks that the other is the same user. */
#pragma once

#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "inject/outcome.h"

enum {
    GT_CHANNEL_VERSION = 1,
    GT_CHANNEL_FOLDERS = 2
};

struct gt_channel_name {
    uint64_t user, pid;
    /* The folder of its traces, and the last one above that with no placeholder in its name. */
    uint64_t folders[GT_CHANNEL_FOLDERS];
    uint64_t nonce; /* so that nobody can take the name first */
    uint64_t armed; /* or else it obeys only GT_COMMAND_FORCE_STOP */
};

enum gt_channel_command {
    GT_COMMAND_START = 1,
    GT_COMMAND_STOP,
    GT_COMMAND_FORCE_STOP,
};

struct gt_channel_request {
    uint32_t version, command;
    uint64_t duration;
};

enum gt_channel_status {
    GT_STATUS_DONE,
    GT_STATUS_ALREADY, /* it was recording already, or was not recording */
    GT_STATUS_NOT_YET,
    GT_STATUS_NO_MORE,
    GT_STATUS_STILL_WRITING,
    GT_STATUS_NOT_UNDERSTOOD,
};

struct gt_channel_reply {
    uint32_t version, status;
    struct gt_outcome outcome; /* for a stop: of the last window */
};

/* Stands for a folder, however it is spelt. 0 if it does not exist. */
uint64_t gt_channel_folder_key(const char *folder);
socklen_t gt_channel_address(const struct gt_channel_name *name, struct sockaddr_un *address);
/* Reads a name as /proc/net/unix shows it, after the @. False if it is not one of ours. */
bool gt_channel_parse_name(const char *text, struct gt_channel_name *name);
/* Whether the other end of a connected socket is a process of this user. */
bool gt_channel_peer_is_us(int socket);
