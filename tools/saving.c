#include "tools/saving.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/cli.h"

static struct {
    const char *path;
    char draft[PATH_MAX]; /* empty when the file is written in place */
    int real_output;
} saving;

static void discard_draft(void)
{
    if (saving.path && *saving.draft)
        unlink(saving.draft);
}

static void refuse_trace(const char *path)
{
    struct gt_trace trace;
    struct gt_error error;
    if (!gt_trace_open(&trace, path, &error))
        return;
    gt_trace_close(&trace);
    gt_die("%s is a trace, so it is not replaced", path);
}

void gt_begin_saving(const char *path)
{
    struct stat status;
    if (!path || !strcmp(path, "-"))
        return;
    if (!stat(path, &status) && S_ISREG(status.st_mode))
        refuse_trace(path);
    bool in_place = !lstat(path, &status) && !S_ISREG(status.st_mode);
    *saving.draft = 0;
    if (!in_place)
        snprintf(saving.draft, sizeof(saving.draft), "%s.%d.part", path, (int)getpid());
    int file = open(in_place ? path : saving.draft,
                    O_WRONLY | O_CREAT | O_CLOEXEC | (in_place ? O_TRUNC : O_EXCL), 0666);
    if (file < 0)
        gt_die("cannot write %s: %s", path, strerror(errno));
    saving.path = path;
    atexit(discard_draft);
    saving.real_output = dup(STDOUT_FILENO);
    if (saving.real_output < 0 || dup2(file, STDOUT_FILENO) < 0)
        gt_die("cannot write %s: %s", path, strerror(errno));
    close(file);
}

void gt_end_saving(void)
{
    if (!saving.path)
        return;
    if (fflush(stdout) || dup2(saving.real_output, STDOUT_FILENO) < 0 ||
        (*saving.draft && rename(saving.draft, saving.path)))
        gt_die("cannot write %s: %s", saving.path, strerror(errno));
    close(saving.real_output);
    saving.path = NULL;
}

int gt_choose_by_extension(const char *path, const char *const *extensions)
{
    const char *extension = strrchr(path, '.');
    for (int i = 0; extension && extensions[i]; i++)
        if (!strcasecmp(extension, extensions[i]))
            return i;
    gt_die("the name %s does not tell its format; give --format", path);
}

bool gt_is_same_file(const char *first, const char *second)
{
    struct stat a, b;
    return !stat(first, &a) && !stat(second, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}
