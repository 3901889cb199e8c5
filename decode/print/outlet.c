#include "decode/print/outlet.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

enum {
    /* Small enough to stay in the processor's cache between being filled and being written. */
    WRITE_SIZE = 128 << 10,
    /* With the usual 64 KiB, every write waits for the reader. This is the most anyone may ask. */
    PIPE_SIZE = 1 << 20,
};

void gt_outlet_start(struct gt_outlet *outlet, int descriptor)
{
    *outlet = (struct gt_outlet){.descriptor = descriptor, .write_size = WRITE_SIZE};
    int pipe_size = fcntl(descriptor, F_GETPIPE_SZ);
    if (pipe_size > 0 && pipe_size < PIPE_SIZE)
        fcntl(descriptor, F_SETPIPE_SZ, PIPE_SIZE);
}

void gt_outlet_write(struct gt_outlet *outlet)
{
    struct gt_bytes *pending = &outlet->pending;
    if (pending->failed && !outlet->error)
        outlet->error = ENOMEM;
    for (size_t done = 0; done < pending->size && !outlet->error;) {
        ssize_t written = write(outlet->descriptor, pending->data + done, pending->size - done);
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
    gt_bytes_free(&outlet->pending);
}
