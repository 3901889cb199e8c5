#include "tools/control/remote.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#include "decode/numbers.h"
#include "writer/base/process.h"
#include "writer/base/thread.h"
#include "writer/base/units.h"

#define ANSWER_TIMEOUT (60 * GT_SECOND)

struct listener {
    struct gt_channel_name name;
    bool chosen;
    int socket;
};

error_t gt_parse_targets(int key, struct argp_state *state, struct gt_targets *targets)
{
    if (key != ARGP_KEY_ARGS)
        return ARGP_ERR_UNKNOWN;
    *targets = (struct gt_targets){state->argv + state->next, (size_t)(state->argc - state->next)};
    return 0;
}

/* A line ends with the name, and its fourth column is this for a socket that listens. */
static void list_listeners(struct gt_bytes *listeners)
{
    static const char listening[] = " 00010000 ";
    char *line = NULL;
    size_t capacity = 0;
    FILE *table = fopen("/proc/net/unix", "re");
    if (!table)
        gt_die("cannot read /proc/net/unix: %s", strerror(errno));
    while (getline(&line, &capacity, table) > 0) {
        struct listener listener = {.socket = -1};
        const char *name = strchr(line, '@');
        if (name && strstr(line, listening) && gt_channel_parse_name(name + 1, &listener.name))
            gt_bytes_put(listeners, &listener, sizeof(listener));
    }
    free(line);
    fclose(table);
    gt_check_memory(!listeners->failed);
}

static bool descends_from(uint64_t pid, uint64_t ancestor)
{
    while (pid && pid != ancestor)
        if (!gt_process_number((pid_t)pid, GT_PROCESS_PARENT, &pid))
            return false;
    return pid;
}

static void choose(struct listener *listeners, size_t count, const char *target, bool needs_armed)
{
    uint64_t pid = 0, folder = gt_parse_count(target, &pid) ? 0 : gt_channel_folder_key(target);
    bool ours = false, others = false, unarmed = false;
    const char *sort = needs_armed ? "armed" : "traced";
    if (!pid && !folder)
        gt_die("'%s' is neither a process id nor a folder that exists", target);
    for (size_t i = 0; i < count; i++) {
        const struct gt_channel_name *name = &listeners[i].name;
        if (pid ? !descends_from(name->pid, pid)
                : folder != name->folders[0] && folder != name->folders[1])
            continue;
        unarmed |= !name->armed;
        if (needs_armed && !name->armed)
            continue;
        listeners[i].chosen = name->user == geteuid();
        *(listeners[i].chosen ? &ours : &others) = true;
    }
    if (!ours && others)
        gt_die("the %s processes of '%s' belong to another user", sort, target);
    const char *relation = pid ? "is or descends from" : "writes to";
    if (!ours && unarmed)
        gt_die("no armed process %s '%s'; `gtrace stop --force` ends the trace of one that was "
               "not started with --armed",
               relation, target);
    if (!ours)
        gt_die("no %s process %s '%s': run the program with `gtrace record%s`, and let it reach "
               "its first CUDA call, mark or range",
               sort, relation, target, needs_armed ? " --armed" : "");
}

static void limit_waits(int socket, uint64_t deadline)
{
    uint64_t left = GT_MAX(deadline, gt_now() + GT_MILLISECOND) - gt_now();
    struct timeval limit = {(time_t)(left / GT_SECOND), (long)(left % GT_SECOND / GT_MICROSECOND)};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
}

static bool call(struct listener *listener, struct gt_channel_request request, uint64_t deadline)
{
    struct sockaddr_un address;
    socklen_t size = gt_channel_address(&listener->name, &address);
    listener->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (listener->socket < 0)
        return false;
    limit_waits(listener->socket, deadline);
    if (connect(listener->socket, (struct sockaddr *)&address, size))
        return false;
    errno = EPERM;
    return gt_channel_peer_is_us(listener->socket) &&
           send(listener->socket, &request, sizeof(request), MSG_NOSIGNAL) == sizeof(request);
}

static enum gt_exit hear(const struct listener *listener, gt_reply_handler *handle,
                         uint64_t deadline)
{
    static const char *const problems[] = {
        [GT_STATUS_NOT_YET] = "its --delay has not passed",
        [GT_STATUS_NO_MORE] = "it is exiting, or has recorded as many --windows as it may",
        [GT_STATUS_STILL_WRITING] = "its last window is still being written",
        [GT_STATUS_NOT_UNDERSTOOD] = "it runs another version of gtrace",
    };
    struct gt_channel_reply reply;
    pid_t pid = (pid_t)listener->name.pid;
    limit_waits(listener->socket, deadline);
    ssize_t size = recv(listener->socket, &reply, sizeof(reply), 0);
    if (size > 0 && (size != sizeof(reply) || reply.version != GT_CHANNEL_VERSION ||
                     reply.status >= GT_COUNT(problems)))
        reply.status = GT_STATUS_NOT_UNDERSTOOD;
    if (size <= 0 || problems[reply.status]) {
        gt_say("process %d: %s", pid, size > 0 ? problems[reply.status] : "it does not answer");
        return GT_EXIT_BAD_INPUT;
    }
    reply.outcome.path[sizeof(reply.outcome.path) - 1] = '\0';
    return handle(pid, &reply);
}

static int by_pid(const void *a, const void *b)
{
    uint64_t left = ((const struct listener *)a)->name.pid;
    uint64_t right = ((const struct listener *)b)->name.pid;
    return gt_order(left, right);
}

/* A process that was not reached matters more than a trace that is not whole. */
static enum gt_exit worse(enum gt_exit a, enum gt_exit b)
{
    return a && b ? GT_MIN(a, b) : GT_MAX(a, b);
}

enum gt_exit gt_command_targets(struct gt_targets targets, struct gt_channel_request request,
                                gt_reply_handler *handle)
{
    struct gt_bytes found = {0};
    list_listeners(&found);
    struct listener *listeners = GT_ITEMS(&found, struct listener);
    size_t count = GT_ITEM_COUNT(&found, struct listener);
    for (size_t i = 0; i < GT_MAX(targets.count, 1); i++)
        choose(listeners, count, targets.count ? targets.words[i] : ".",
               request.command != GT_COMMAND_FORCE_STOP);
    qsort(listeners, count, sizeof(*listeners), by_pid);

    enum gt_exit status = GT_EXIT_OK;
    uint64_t deadline = gt_now() + ANSWER_TIMEOUT;
    request.version = GT_CHANNEL_VERSION;
    for (size_t i = 0; i < count; i++) {
        if (listeners[i].chosen && !call(&listeners[i], request, deadline)) {
            gt_say("process %d: cannot reach it: %s", (pid_t)listeners[i].name.pid,
                   strerror(errno));
            listeners[i].chosen = false;
            status = GT_EXIT_BAD_INPUT;
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (listeners[i].chosen)
            status = worse(status, hear(&listeners[i], handle, deadline));
        if (listeners[i].socket >= 0)
            close(listeners[i].socket);
    }
    gt_bytes_free(&found);
    return status;
}
