#include "inject/log.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "writer/base/text.h"

static _Atomic enum gt_log_level threshold = GT_LOG_INFO;

void gt_log_set_level(enum gt_log_level level)
{
    threshold = level;
}

/* A closed pipe or a file-size limit raises a signal that the program would not have had. */
static void write_without_signals(const void *data, size_t size)
{
    sigset_t blocked, previous, pending;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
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
    int saved_errno = errno;
    char message[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);

    struct gt_bytes line = {0};
    gt_bytes_put_text(&line, "gtrace: ");
    gt_put_plain_text(&line, gt_view_of_text(message));
    gt_bytes_put_byte(&line, '\n');
    if (!line.failed)
        write_without_signals(line.data, line.size);
    gt_bytes_free(&line);
    errno = saved_errno;
}
