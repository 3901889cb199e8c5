#include "decode/print/outlet.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    /* With the usual 64 KiB, every write waits for the reader. This is the most anyone may ask. */
    PIPE_SIZE = 1 << 20,
    HUGE_PAGE = 2 << 20,
};

void gt_outlet_start(struct gt_outlet *outlet, int descriptor)
{
    int pipe_size = fcntl(descriptor, F_GETPIPE_SZ);
    *outlet = (struct gt_outlet){.descriptor = descriptor, .lends = pipe_size > 0};
    if (pipe_size > 0 && pipe_size < PIPE_SIZE)
        fcntl(descriptor, F_SETPIPE_SZ, PIPE_SIZE);
}

static void drop_page(struct gt_outlet *outlet)
{
    if (outlet->page)
        munmap(outlet->page, HUGE_PAGE);
    outlet->page = NULL;
}

/* False unless the kernel gave a huge page: with small ones, plain writing is faster. */
static bool take_fresh_page(struct gt_outlet *outlet)
{
    drop_page(outlet);
    uint8_t *area = mmap(NULL, (size_t)2 * HUGE_PAGE, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED)
        return false;
    size_t lead = (0 - (uintptr_t)area) % HUGE_PAGE;
    outlet->page = area + lead;
    outlet->page_used = 0;
    if (lead)
        munmap(area, lead);
    munmap(outlet->page + HUGE_PAGE, HUGE_PAGE - lead);
    madvise(outlet->page, HUGE_PAGE, MADV_HUGEPAGE);
    outlet->page[0] = 0;
    unsigned char resident;
    return !mincore(outlet->page + HUGE_PAGE / 2, 1, &resident) && resident & 1;
}

/* Spares the kernel allocating and filling small pages while it holds the pipe's lock. The pipe,
 * and whatever it is spliced to, keeps our memory, so no byte that was lent is ever used again. */
static ssize_t lend(struct gt_outlet *outlet, const uint8_t *data, size_t size)
{
    if ((!outlet->page || outlet->page_used == HUGE_PAGE) && !take_fresh_page(outlet))
        return -1;
    struct iovec piece = {outlet->page + outlet->page_used,
                          GT_MIN(size, HUGE_PAGE - outlet->page_used)};
    memcpy(piece.iov_base, data, piece.iov_len);
    size_t lent = 0;
    for (ssize_t more; piece.iov_len && (more = vmsplice(outlet->descriptor, &piece, 1, 0)) > 0;) {
        piece = (struct iovec){(uint8_t *)piece.iov_base + more, piece.iov_len - (size_t)more};
        lent += (size_t)more;
    }
    outlet->page_used += lent;
    return lent ? (ssize_t)lent : -1;
}

static ssize_t write_some(struct gt_outlet *outlet, const uint8_t *data, size_t size)
{
    if (outlet->lends && outlet->pending.size >= GT_OUTLET_WRITE_SIZE) {
        ssize_t lent = lend(outlet, data, size);
        if (lent > 0)
            return lent;
        outlet->lends = false;
    }
    return write(outlet->descriptor, data, size);
}

void gt_outlet_write(struct gt_outlet *outlet)
{
    struct gt_bytes *pending = &outlet->pending;
    if (pending->failed && !outlet->error)
        outlet->error = ENOMEM;
    for (size_t done = 0; done < pending->size && !outlet->error;) {
        ssize_t written = write_some(outlet, pending->data + done, pending->size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = outlet->descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            outlet->error = errno;
    }
    gt_bytes_clear(pending);
}

void gt_outlet_free(struct gt_outlet *outlet)
{
    drop_page(outlet);
    gt_bytes_free(&outlet->pending);
}
