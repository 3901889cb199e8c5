/* Writes one buffer on a thread of its own while the next is filled. */
#pragma once

#include "decode/print/outlet.h"
#include "writer/base/thread.h"

/* Large enough that handing it over costs little, and small enough to stay in the cache. */
#define GT_COURIER_LOAD GT_KIB(512)

struct gt_courier {
    struct gt_outlet outlet;
    pthread_t thread;
    sem_t loaded, idle;
    bool has_thread, is_dismissed;
};

/* Takes over the descriptor. */
void gt_courier_start(struct gt_courier *courier, int descriptor);
/* Exchanges `bytes` for an empty buffer. These two return the first errno so far, or 0. */
int gt_courier_send(struct gt_courier *courier, struct gt_bytes *bytes);
int gt_courier_finish(struct gt_courier *courier);
