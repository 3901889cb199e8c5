/* Where each process of a stuck or killed job had got to. */
#pragma once

#include "decode/analysis/replay.h"

/* A process's clues come in this order, and then by time. */
enum gt_clue_kind {
    GT_CLUE_LAST_COLLECTIVE,
    GT_CLUE_LAST_WORK,
    GT_CLUE_LAST_CALL,
    GT_CLUE_OPEN_RANGE,
    GT_CLUE_UNFINISHED, /* a launch whose work has no end in the trace */
};

struct gt_clue {
    size_t process;
    enum gt_clue_kind kind;
    uint64_t start;               /* 0 if unknown */
    const struct gt_trait *trait; /* of the work where the trace has it, or else of the call */
    const struct gt_trait *range; /* around a launch or call, or NULL */
    uint64_t thread, id;
    uint64_t number; /* for the last of something, how many there were */
};

/* Appends struct gt_clue. Of a process's unfinished launches, the last 65,536 or more are kept. */
bool gt_find_clues(struct gt_job *job, struct gt_bytes *clues);
