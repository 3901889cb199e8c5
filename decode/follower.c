#include "decode/follower.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "decode/folder.h"
#include "decode/set.h"
#include "writer/base/units.h"

/* Files are polled, as network file systems send no notice of a change. */
enum {
    POLL_MILLISECONDS = 50
};

/* Returns early if the pipe has something. False if there is no point in going on. */
static bool pause_briefly(struct gt_follower *follower)
{
    struct pollfd watched[] = {{.fd = follower->output},
                               {.fd = follower->intake.pipe, .events = POLLIN}};
    if (!*follower->stop)
        poll(watched, GT_COUNT(watched), POLL_MILLISECONDS);
    follower->unheard = watched[0].revents;
    if (*follower->stop || follower->unheard)
        return false;
    return !watched[1].revents || gt_intake_pull(&follower->intake, &follower->error);
}

static uint64_t size_now(const struct gt_follower *follower)
{
    struct stat status;
    return fstat(follower->intake.file, &status) ? 0 : (uint64_t)status.st_size;
}

static bool sees_writer(const struct gt_follower *follower)
{
    const char *host = gt_metadata_find(&follower->trace->metadata, "host");
    const char *pid_text = gt_metadata_find(&follower->trace->metadata, "pid");
    struct utsname here;
    uint64_t pid;
    return host && pid_text && !uname(&here) && !strcmp(host, here.nodename) &&
           gt_parse_count(pid_text, &pid) && pid && pid <= INT_MAX &&
           (!kill((pid_t)pid, 0) || errno == EPERM);
}

bool gt_follower_start(struct gt_follower *follower, const char *path, struct gt_intake intake)
{
    bool is_file = intake.pipe < 0;
    follower->intake = intake;
    if (!gt_intake_start(&follower->intake, GT_SPOOL_MEMORY, &follower->error))
        return false;
    while (is_file && size_now(follower) < sizeof(struct gt_file_header) && pause_briefly(follower))
        continue;
    if (!gt_trace_adopt(follower->trace, path, gt_intake_share(&follower->intake),
                        &follower->error))
        return false;
    follower->saw_writer = sees_writer(follower);
    return true;
}

bool gt_follower_start_set(struct gt_follower *follower, const char *path)
{
    struct stat status;
    follower->intake = (struct gt_intake){.file = -1, .pipe = -1};
    while (gt_stat_trace(path, &status) && (size_t)status.st_size < sizeof(struct gt_file_header) &&
           pause_briefly(follower))
        continue;
    if (!gt_set_open(follower->trace, path, &follower->error))
        return false;
    follower->saw_writer = sees_writer(follower);
    return true;
}

/* A writer that was never seen may be in a container or on another host, and still be at work. */
static bool has_ended(struct gt_follower *follower)
{
    if (follower->intake.spooled)
        return follower->intake.pipe < 0 || (follower->until_closed && follower->trace->finished);
    bool seen = sees_writer(follower);
    follower->saw_writer |= seen;
    return follower->trace->finished || (follower->saw_writer && !seen);
}

static bool wait_for_set(struct gt_follower *follower, uint64_t needed_from)
{
    struct gt_trace *trace = follower->trace;
    uint64_t size = trace->size;
    /* Or deleted parts would keep their room on the disk. */
    gt_chain_let_go(&trace->set->parts, GT_MIN(needed_from, size - 1));
    while (!*follower->stop) {
        /* In this order, as capture makes the next part before it closes one. */
        bool ended = has_ended(follower), was_closed = trace->finished;
        if (!gt_set_catch_up(trace, !ended, &follower->error))
            return false;
        if (trace->size > size)
            return true;
        if ((ended && trace->finished == was_closed) || !pause_briefly(follower))
            break;
    }
    return false;
}

bool gt_follower_wait(struct gt_follower *follower, uint64_t needed_from)
{
    struct gt_trace *trace = follower->trace;
    if (trace->set)
        return wait_for_set(follower, needed_from);
    gt_intake_discard(&follower->intake, GT_MIN(needed_from, trace->indexer.offset));
    while (!*follower->stop) {
        /* In this order, or the writer's last words could be missed. */
        bool ended = has_ended(follower);
        uint64_t size = size_now(follower);
        if (size > trace->size)
            return gt_trace_grow(trace, size) || gt_fail(&follower->error, "%s", strerror(ENOMEM));
        if (size < trace->size)
            return gt_fail(&follower->error, "the file shrank while it was followed");
        if (ended || !pause_briefly(follower))
            break;
    }
    return false;
}

void gt_follower_close(struct gt_follower *follower)
{
    gt_intake_close(&follower->intake);
}
