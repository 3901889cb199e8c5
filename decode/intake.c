#include "decode/intake.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool gt_intake_open(struct gt_intake *intake, const char *path, struct gt_error *error)
{
    struct stat status;
    /* Without O_NONBLOCK, opening a named pipe would wait for its writer. */
    int descriptor = strcmp(path, "-") != 0
                         ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)
                         : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    *intake = (struct gt_intake){.file = -1, .pipe = descriptor};
    if (descriptor < 0 || fstat(descriptor, &status))
        return gt_fail(error, "%s", strerror(errno));
    if (S_ISDIR(status.st_mode))
        return gt_fail(error, "it is a folder, not a trace file");
    if (isatty(descriptor))
        return gt_fail(error, "it is a terminal, not a trace file or a pipe");
    if (S_ISREG(status.st_mode))
        *intake = (struct gt_intake){.file = descriptor, .pipe = -1};
    return true;
}

void gt_intake_close(struct gt_intake *intake)
{
    if (intake->file >= 0)
        close(intake->file);
    if (intake->pipe >= 0)
        close(intake->pipe);
    intake->file = intake->pipe = -1;
}

/* Not /tmp, which is often memory. */
static const char *spool_folder(void)
{
    const char *chosen = secure_getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/var/tmp";
}

static bool create_spool(struct gt_intake *intake, enum gt_spool spool, struct gt_error *error)
{
    if (spool == GT_SPOOL_MEMORY) {
        intake->file = memfd_create("gtrace", MFD_CLOEXEC);
        return intake->file >= 0 || gt_fail(error, "%s", strerror(errno));
    }
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/gtrace-XXXXXX", spool_folder());
    intake->file = mkostemp(path, O_CLOEXEC);
    if (intake->file < 0)
        return gt_fail(error, "cannot keep a copy of the pipe in %.80s (%s); set TMPDIR",
                       spool_folder(), strerror(errno));
    unlink(path);
    return true;
}

static bool starts_like_a_trace(const struct gt_intake *intake)
{
    struct gt_file_header header;
    return gt_read_at((struct gt_storage){intake->file}, &header, sizeof(header), 0) &&
           gt_file_header_is_sound(&header);
}

bool gt_intake_start(struct gt_intake *intake, enum gt_spool spool, struct gt_error *error)
{
    if (intake->pipe >= 0 && !create_spool(intake, spool, error))
        return false;
    while (intake->pipe >= 0 && intake->spooled < GT_INTAKE_PROOF_BYTES &&
           !starts_like_a_trace(intake))
        if (!gt_intake_pull(intake, error))
            return false;
    return true;
}

bool gt_intake_pull(struct gt_intake *intake, struct gt_error *error)
{
    uint8_t data[GT_KIB(64)];
    bool ready = poll(&(struct pollfd){.fd = intake->pipe, .events = POLLIN}, 1, -1) > 0;
    ssize_t got = ready ? read(intake->pipe, data, sizeof(data)) : -1;
    if (got < 0)
        return errno == EINTR || errno == EAGAIN || gt_fail(error, "%s", strerror(errno));
    if (!got) {
        close(intake->pipe);
        intake->pipe = -1;
    }
    for (ssize_t done = 0, written; done < got; done += written) {
        written = pwrite(intake->file, data + done, (size_t)(got - done), (off_t)intake->spooled);
        if (written < 0)
            return gt_fail(error, "cannot keep a copy of the pipe (%s); set TMPDIR",
                           strerror(errno));
        intake->spooled += (uint64_t)written;
    }
    return true;
}

void gt_intake_discard(const struct gt_intake *intake, uint64_t offset)
{
    if (intake->spooled && offset)
        fallocate(intake->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, (off_t)offset);
}

int gt_intake_share(const struct gt_intake *intake)
{
    return fcntl(intake->file, F_DUPFD_CLOEXEC, 0);
}
