/* Notices when a trace's times do not all come from one steady clock. No record is dropped. */
#pragma once

#include "decode/trace.h"
#include "writer/format/block.h"

/* Whether its times lie over a year apart, going by the index alone. */
bool gt_trace_mixes_clocks(const struct gt_trace *trace);
/* Counts the records that lie over a year from the rest in `trace->wrong_clock`, and takes them
 * out of `trace->index.time`, so that they move neither its start nor its duration. API calls
 * decide which clock is right. It reads the records only of a trace that mixes clocks. False
 * when memory runs out. */
bool gt_trace_settle_clock(struct gt_trace *trace);

/* Jumps of the host's wall clock, as when it is set. Zero is the empty state. */
struct gt_clock_steps {
    uint64_t count, largest_ns;
    bool has_previous;
    uint64_t over_monotonic, over_boottime;
};

/* Takes in a block's clock notes. False if it is malformed or memory runs out. */
bool gt_clock_steps_read(struct gt_clock_steps *steps, struct gt_block *block);
