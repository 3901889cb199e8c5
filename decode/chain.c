#include "decode/chain.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* A set can have more parts than a process has descriptors. The oldest are deleted first, so they
 * get what can be spared. */
static int hold(int file)
{
    struct rlimit limit;
    int held = fcntl(file, F_DUPFD_CLOEXEC, 0);
    if (held < 0 || (!getrlimit(RLIMIT_NOFILE, &limit) && (rlim_t)held < limit.rlim_cur / 4))
        return held;
    close(held);
    return -1;
}

bool gt_chain_add(struct gt_chain *parts, const char *path, uint64_t number, int file)
{
    struct stat status;
    if (fstat(file, &status) || !gt_bytes_reserve(&parts->items, sizeof(struct gt_link)))
        return false;
    const struct gt_link *last = gt_chain_count(parts) ? gt_chain_last(parts) : NULL;
    struct gt_link *part = gt_chain_get(parts, gt_chain_count(parts));
    *part = (struct gt_link){.path = strdup(path),
                             .number = number,
                             .base = last ? last->base + last->size : 0,
                             .device = status.st_dev,
                             .inode = status.st_ino};
    if (!part->path)
        return false;
    part->held = hold(file);
    parts->items.size += sizeof(*part);
    return true;
}

const struct gt_link *gt_chain_find(const struct gt_chain *parts, uint64_t offset)
{
    size_t low = 0;
    for (size_t high = gt_chain_count(parts); high - low > 1;) {
        size_t middle = (low + high) / 2;
        if (gt_chain_get(parts, middle)->base <= offset)
            low = middle;
        else
            high = middle;
    }
    return gt_chain_get(parts, low);
}

void gt_chain_let_go(struct gt_chain *parts, uint64_t offset)
{
    for (; parts->first_held < gt_chain_count(parts); parts->first_held++) {
        struct gt_link *part = gt_chain_get(parts, parts->first_held);
        if (part->base + part->size > offset)
            return;
        if (part->held >= 0)
            close(part->held);
        part->held = -1;
    }
}

void gt_chain_free(struct gt_chain *parts)
{
    gt_chain_let_go(parts, UINT64_MAX);
    for (size_t i = 0; i < gt_chain_count(parts); i++)
        free(gt_chain_get(parts, i)->path);
    gt_bytes_free(&parts->items);
}

int gt_link_borrow(const struct gt_link *part)
{
    struct stat status;
    if (part->held >= 0)
        return part->held;
    int file = open(part->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0 ||
        (!fstat(file, &status) && status.st_dev == part->device && status.st_ino == part->inode))
        return file;
    close(file);
    return -1;
}

void gt_link_hand_back(const struct gt_link *part, int file)
{
    if (file >= 0 && file != part->held)
        close(file);
}
