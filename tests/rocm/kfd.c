/* Preloaded, stands in for AMD's kernel driver. SIM_KFD names a folder with a named pipe for each
 * GPU id, which becomes its event stream. The mask that is written to one goes to ID.mask. Without
 * the variable there is no /dev/kfd. */
#undef _FORTIFY_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names
int ioctl(int descriptor, unsigned long request, void *argument);

/* The stream that this thread was given last, until it writes the mask. */
[[gnu::tls_model("initial-exec")]] static thread_local struct {
    uint32_t gpu_id;
    ino_t inode;
} fresh;

static int open_in_folder(const char *suffix, int flags)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/%u%s", getenv("SIM_KFD"), fresh.gpu_id, suffix);
    return openat(AT_FDCWD, path, flags, 0600);
}

static ino_t inode_of(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) ? 0 : status.st_ino;
}

int open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    bool has_mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
    mode_t mode = has_mode ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    if (!strcmp(path, "/dev/kfd"))
        path = getenv("SIM_KFD") ? "/dev/null" : "";
    return openat(AT_FDCWD, path, flags, mode);
}

int ioctl(int descriptor, unsigned long request, void *argument)
{
    uint32_t *words = argument;
    if (request != 0xc0084b1f)
        return (int)syscall(SYS_ioctl, descriptor, request, argument);
    fresh.gpu_id = words[0];
    int stream = open_in_folder("", O_RDWR | O_NONBLOCK);
    if (stream < 0) {
        errno = EINVAL;
        return -1;
    }
    fresh.inode = inode_of(stream);
    words[1] = (uint32_t)stream;
    return 0;
}

ssize_t write(int descriptor, const void *data, size_t size)
{
    if (!fresh.inode || fresh.inode != inode_of(descriptor))
        return syscall(SYS_write, descriptor, data, size);
    fresh.inode = 0;
    int file = open_in_folder(".mask", O_WRONLY | O_CREAT | O_APPEND);
    ssize_t written = syscall(SYS_write, file, data, size);
    close(file);
    return written;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
