/* The trace's records of the driver's events. Times are already on the trace's clock. */
#pragma once

#include "inject/kfd/pairing.h"
#include "writer/filler.h"

extern const struct gt_source gt_kfd_source;

/* What could not be made sense of. */
struct gt_kfd_gaps {
    uint64_t unknown_lines, unmatched_starts, unmatched_ends;
};

void gt_kfd_put_event(struct gt_filler *filler, const struct gt_kfd_event *event);
void gt_kfd_put_span(struct gt_filler *filler, const struct gt_kfd_start *start,
                     const struct gt_kfd_event *end);
void gt_kfd_put_gaps(struct gt_filler *filler, const struct gt_kfd_gaps *gaps, uint64_t time);
