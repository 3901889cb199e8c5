/* A file descriptor in someone else's process, which may close it and reuse its number. */
#pragma once

#include <sys/types.h>

struct gt_descriptor {
    int number; /* -1 when closed */
    dev_t device;
    ino_t inode;
};

/* Gives the calling thread an empty table of descriptors, from Linux 5.9 on. The program then
 * cannot see, close or inherit what the thread opens, and its own numbers are never taken. The
 * thread must not print or call into the program's libraries afterwards. */
void gt_descriptors_go_private(void);

/* Takes the result of an open, and moves it out of the program's way. False, with errno kept, if
 * that was a failure. */
bool gt_descriptor_adopt(struct gt_descriptor *descriptor, int opened);
bool gt_descriptor_is_ours(const struct gt_descriptor *descriptor);
/* Closes it if it is still ours. Returns 0 or close's errno. */
int gt_descriptor_close(struct gt_descriptor *descriptor);
