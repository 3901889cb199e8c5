#include "inject/control.h"

#include <errno.h>
#include <libgen.h>
#include <poll.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "inject/channel.h"
#include "inject/log.h"
#include "inject/window.h"
#include "writer/base/units.h"
#include "writer/descriptor.h"

enum {
    BACKLOG = 16,
    REQUEST_TIMEOUT_MS = 1000,
    /* How often to look whether the program has closed our socket, as daemons do. */
    CHECK_PERIOD_MS = 5000
};
#define LISTEN_TIMEOUT (5 * GT_SECOND)
#define STOP_TIMEOUT (40 * GT_SECOND)

static struct gt_channel_name name;
static struct gt_descriptor listener = {.number = -1};

static sem_t listening;
static atomic_int listen_error;

/* Opening and closing a window calls CUPTI, which needs the program's descriptors. The listening
 * thread has its own, so it hands that to another. */
static struct {
    sem_t posted, done;
    const struct gt_channel_request *request;
    struct gt_channel_reply *reply;
} errand;

static bool open_listener(void)
{
    struct sockaddr_un address;
    if (getrandom(&name.nonce, sizeof(name.nonce), GRND_NONBLOCK) < 0)
        name.nonce = gt_now();
    socklen_t size = gt_channel_address(&name, &address);
    int flags = SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK;
    if (!gt_descriptor_adopt(&listener, socket(AF_UNIX, flags, 0)))
        return false;
    if (!bind(listener.number, (struct sockaddr *)&address, size) &&
        !listen(listener.number, BACKLOG))
        return true;
    gt_descriptor_close(&listener);
    return false;
}

static enum gt_channel_status start(uint64_t duration)
{
    static const enum gt_channel_status statuses[] = {
        [GT_WINDOW_OPENED] = GT_STATUS_DONE,         [GT_WINDOW_WAS_OPEN] = GT_STATUS_ALREADY,
        [GT_WINDOW_NOT_YET] = GT_STATUS_NOT_YET,     [GT_WINDOW_NO_MORE] = GT_STATUS_NO_MORE,
        [GT_WINDOW_STUCK] = GT_STATUS_STILL_WRITING,
    };
    return statuses[gt_window_open(duration)];
}

static enum gt_channel_status stop(struct gt_outcome *outcome)
{
    bool was_open = gt_window_close();
    if (!gt_window_outcome(outcome, gt_now() + STOP_TIMEOUT))
        return GT_STATUS_STILL_WRITING;
    return was_open ? GT_STATUS_DONE : GT_STATUS_ALREADY;
}

static enum gt_channel_status force_stop(struct gt_outcome *outcome)
{
    uint64_t deadline = gt_now() + STOP_TIMEOUT;
    bool was_open = gt_window_is_open();
    if (!gt_window_cut_short(deadline) || !gt_window_outcome(outcome, deadline))
        return GT_STATUS_STILL_WRITING;
    return was_open ? GT_STATUS_DONE : GT_STATUS_ALREADY;
}

static void *run_errands(void *unused)
{
    while (gt_wait_until(&errand.posted, GT_NEVER)) {
        errand.reply->status = errand.request->command == GT_COMMAND_START
                                   ? start(errand.request->duration)
                                   : stop(&errand.reply->outcome);
        sem_post(&errand.done);
    }
    return NULL;
}

static void obey(const struct gt_channel_request *request, struct gt_channel_reply *reply)
{
    if (request->command == GT_COMMAND_FORCE_STOP) {
        reply->status = force_stop(&reply->outcome);
    } else if (name.armed &&
               (request->command == GT_COMMAND_START || request->command == GT_COMMAND_STOP)) {
        errand.request = request;
        errand.reply = reply;
        sem_post(&errand.posted);
        gt_wait_until(&errand.done, GT_NEVER);
        errand.request = NULL;
        errand.reply = NULL;
    }
}

static void answer(const struct gt_descriptor *caller)
{
    struct gt_channel_request request = {0};
    struct gt_channel_reply reply = {GT_CHANNEL_VERSION, GT_STATUS_NOT_UNDERSTOOD};
    if (!gt_channel_peer_is_us(caller->number) ||
        poll(&(struct pollfd){caller->number, POLLIN}, 1, REQUEST_TIMEOUT_MS) != 1 ||
        !gt_descriptor_is_ours(caller))
        return;
    bool understood = recv(caller->number, &request, sizeof(request), 0) == sizeof(request) &&
                      request.version == GT_CHANNEL_VERSION;
    if (understood)
        obey(&request, &reply);
    if (gt_descriptor_is_ours(caller))
        send(caller->number, &reply, sizeof(reply), MSG_NOSIGNAL);
}

/* Waits in poll, as a waiting accept would hold the descriptor that the program expects next. */
static void *run(void *unused)
{
    gt_descriptors_go_private();
    listen_error = open_listener() ? 0 : errno;
    sem_post(&listening);
    while (!listen_error) {
        struct gt_descriptor caller;
        bool called = poll(&(struct pollfd){listener.number, POLLIN}, 1, CHECK_PERIOD_MS) > 0;
        bool fine = true;
        if (!gt_descriptor_is_ours(&listener)) {
            fine = open_listener();
        } else if (called) {
            fine = gt_descriptor_adopt(
                &caller, accept4(listener.number, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK));
            if (fine) {
                answer(&caller);
                gt_descriptor_close(&caller);
            }
        }
        if (!fine)
            gt_sleep(GT_SECOND); /* out of descriptors, most likely */
    }
    return NULL;
}

/* The folder is made now, so that the user can name it before the first window. */
static void name_folders(const struct gt_session *session)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s", (const char *)session->path.data);
    gt_make_parents(path);
    name.folders[0] = name.folders[1] = gt_channel_folder_key(dirname(path));

    const char *pattern = session->settings.output;
    size_t fixed = strcspn(pattern, "%");
    snprintf(path, sizeof(path), "%.*sx", (int)fixed, pattern);
    if (pattern[fixed] && strchr(path, '/'))
        name.folders[1] = gt_channel_folder_key(dirname(path));
}

void gt_control_listen(struct gt_session *session)
{
    name = (struct gt_channel_name){
        .user = geteuid(), .pid = (uint64_t)getpid(), .armed = session->settings.armed};
    name_folders(session);
    sem_init(&listening, 0, 0);
    sem_init(&errand.posted, 0, 0);
    sem_init(&errand.done, 0, 0);
    int error = name.armed ? -gt_thread_start_detached("gtrace-command", run_errands, NULL) : 0;
    if (!error)
        error = -gt_thread_start_detached("gtrace-control", run, NULL);
    if (!error && gt_wait_until(&listening, gt_now() + LISTEN_TIMEOUT))
        error = listen_error;
    if (error)
        gt_log(name.armed ? GT_LOG_WARNING : GT_LOG_DEBUG,
               "cannot listen for `gtrace start` and `gtrace stop`: %s", strerror(error));
}

void gt_control_after_fork(void)
{
    gt_descriptor_close(&listener);
}
