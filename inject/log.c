#include "inject/log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "writer/base/text.h"
#include "writer/descriptor.h"

enum {
    FULL_PIPE_PATIENCE_MS = 100
};

static _Atomic enum gt_log_level threshold = GT_LOG_INFO;
static struct gt_descriptor pinned = {.number = -1};
static bool is_pinned;

void gt_log_pin_stderr(void)
{
    struct stat status;
    /* One that is closed on exec was not inherited, so it is the program's own. */
    bool inherited = fcntl(STDERR_FILENO, F_GETFD) == 0 && fileno(stderr) == STDERR_FILENO;
    if (inherited && !fstat(STDERR_FILENO, &status))
        pinned = (struct gt_descriptor){STDERR_FILENO, status.st_dev, status.st_ino};
    is_pinned = true;
}

/* A full pipe that nobody reads would hold the program up for good. */
static bool can_print(void)
{
    return (!is_pinned || gt_descriptor_is_ours(&pinned)) &&
           poll(&(struct pollfd){STDERR_FILENO, POLLOUT}, 1, FULL_PIPE_PATIENCE_MS) != 0;
}

void gt_log_set_level(enum gt_log_level level)
{
    threshold = level;
}

/* A closed pipe, a file-size limit or a terminal that stops background writers raises a signal that
 * the program would not have had. */
static void write_without_signals(const void *data, size_t size)
{
    sigset_t blocked, previous, pending;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    sigaddset(&blocked, SIGTTOU);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    sigpending(&pending);
    if (write(STDERR_FILENO, data, size) < 0 && (errno == EPIPE || errno == EFBIG)) {
        int raised = errno == EPIPE ? SIGPIPE : SIGXFSZ;
        sigemptyset(&blocked);
        sigaddset(&blocked, raised);
        if (!sigismember(&pending, raised))
            sigtimedwait(&blocked, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

void gt_log(enum gt_log_level level, const char *format, ...)
{
    if (level > threshold)
        return;
    int saved_errno = errno, cancel_state;
    char message[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);

    struct gt_bytes line = {0};
    gt_bytes_put_text(&line, "gtrace: ");
    gt_put_plain_text(&line, gt_view_of_text(message));
    gt_bytes_put_byte(&line, '\n');
    struct gt_view text =
        line.failed ? gt_view_of_text("gtrace: out of memory\n") : gt_view_of(&line);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (can_print())
        write_without_signals(text.data, text.size);
    pthread_setcancelstate(cancel_state, NULL);
    gt_bytes_free(&line);
    errno = saved_errno;
}
