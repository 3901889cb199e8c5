/* Registered strings in bounded memory: the one that has gone unused for longest makes room for a
 * new one. A ticket is never given twice, so an old one finds no other's text. Single-threaded. */
#pragma once

#include <sys/queue.h>

#include "writer/base/bytes.h"

struct gt_nvtx_recent_names {
    size_t budget, bytes;
    uint64_t last_ticket;
    struct gt_nvtx_recent_name **slots; /* by ticket, modulo their number */
    TAILQ_HEAD(, gt_nvtx_recent_name) by_use;
};

/* `names` starts zeroed, but for its budget. Returns a ticket, or 0 when memory runs out. */
uint64_t gt_nvtx_recent_add(struct gt_nvtx_recent_names *names, struct gt_view text);
/* Counts as a use. The text lasts until the next addition; its data is NULL if it is forgotten. */
struct gt_view gt_nvtx_recent_use(struct gt_nvtx_recent_names *names, uint64_t ticket);
