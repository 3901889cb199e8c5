#include "writer/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Programs expect the lowest free descriptor from their next open. */
enum {
    HIGH_DESCRIPTOR = 900
};

void gt_descriptors_go_private(void)
{
    /* The thread sanitizer takes equal numbers for the same descriptor. */
#if defined(SYS_close_range) && !defined(__SANITIZE_THREAD__)
    const unsigned unshare_first = 1u << 1; /* CLOSE_RANGE_UNSHARE, which older headers lack */
    syscall(SYS_close_range, 0u, ~0u, unshare_first);
#endif
}

bool gt_descriptor_adopt(struct gt_descriptor *descriptor, int opened)
{
    struct stat status;
    *descriptor = (struct gt_descriptor){.number = -1};
    if (opened < 0 || fstat(opened, &status))
        return false;
    int high = fcntl(opened, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
    if (high >= 0)
        close(opened);
    *descriptor = (struct gt_descriptor){high >= 0 ? high : opened, status.st_dev, status.st_ino};
    return true;
}

bool gt_descriptor_is_ours(const struct gt_descriptor *descriptor)
{
    struct stat status;
    return descriptor->number >= 0 && !fstat(descriptor->number, &status) &&
           status.st_dev == descriptor->device && status.st_ino == descriptor->inode;
}

int gt_descriptor_close(struct gt_descriptor *descriptor)
{
    int saved_errno = errno;
    int error = gt_descriptor_is_ours(descriptor) && close(descriptor->number) ? errno : 0;
    descriptor->number = -1;
    errno = saved_errno;
    return error;
}
