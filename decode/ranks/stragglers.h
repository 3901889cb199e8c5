/* Who reaches collectives late, and which kernels take longer there. */
#pragma once

#include "decode/ranks/align.h"

/* A process's lateness is how long after the median of the others its kernel starts. */
struct gt_lateness {
    uint64_t collectives;  /* that it shares with others */
    uint64_t last;         /* how often it came last, by more than the clocks' error */
    uint64_t late, waited; /* in all: its lateness where positive, and its waits for the last */
    bool is_straggler;     /* it is late throughout the trace */
};

/* One collective, across the processes that took part. Times are on the job's clock. */
struct gt_meeting {
    const struct gt_trait *kernel;
    uint64_t first_start, last_start, end;
    uint32_t processes;
    uint32_t last; /* GT_NO_ID if the clocks' error hides who it was */
};

/* A kernel's time on one process, beside its median over the others for as long a trace. */
struct gt_kernel_excess {
    uint32_t process;
    struct gt_kernel_sum own, usual;
};

struct gt_stragglers {
    struct gt_bytes lateness; /* struct gt_lateness, by process */
    struct gt_bytes meetings; /* struct gt_meeting, by time */
    struct gt_bytes excesses; /* struct gt_kernel_excess of stragglers, the largest first */
};

/* `found` is zeroed. Processes that are not aligned take no part. False when memory runs out. */
bool gt_find_stragglers(const struct gt_ranks *ranks, const struct gt_clock_fit *fits,
                        struct gt_stragglers *found);
void gt_stragglers_free(struct gt_stragglers *found);
