/* A file descriptor in someone else's process, which may close it and reuse its number. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct gt_descriptor {
    int number; /* -1 when closed */
    dev_t device;
    ino_t inode;
};

/* Takes the result of an open, and moves it out of the program's way. False, with errno kept, if
 * that was a failure. */
bool gt_descriptor_adopt(struct gt_descriptor *descriptor, int opened);
bool gt_descriptor_is_ours(const struct gt_descriptor *descriptor);
/* Closes it if it is still ours. Returns 0 or close's errno. */
int gt_descriptor_close(struct gt_descriptor *descriptor);
