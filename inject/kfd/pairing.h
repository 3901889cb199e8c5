/* Pairs starts with ends: of migrations, of page faults, and of queues' evictions. The driver
 * drops lines without a word, so either half may be missing. */
#pragma once

#include <stddef.h>

#include "inject/kfd/event.h"

enum {
    GT_KFD_MAX_OPEN = 256 /* past this, the oldest start gives way */
};

struct gt_kfd_start {
    uint32_t type, trigger;
    uint64_t timestamp;
    uint64_t key[3];
    bool writes;
};

struct gt_kfd_pairing {
    uint64_t unmatched_starts, unmatched_ends;
    size_t count;
    struct gt_kfd_start open[GT_KFD_MAX_OPEN]; /* oldest first */
};

/* Takes any event. True if it ends a span, whose start is then in `start`. */
bool gt_kfd_pair(struct gt_kfd_pairing *pairing, const struct gt_kfd_event *event,
                 struct gt_kfd_start *start);
/* Counts the open starts as unmatched, and forgets them. */
void gt_kfd_pairing_give_up(struct gt_kfd_pairing *pairing);
