/* Notes are the records that gtrace itself adds to a trace. */
#pragma once

#include "writer/format/layout.h"

enum gt_note_kind {
    GT_NOTE_LOSS = 1,
    GT_NOTE_STALL,
    GT_NOTE_WARNING,
    GT_NOTE_CLOCK,
    GT_NOTE_KIND_COUNT,
};

enum gt_loss_cause {
    GT_LOSS_OVERFLOW,   /* the writer could not keep up */
    GT_LOSS_SOURCE,     /* the source dropped them before we saw them */
    GT_LOSS_MEMORY,     /* an allocation failed */
    GT_LOSS_UNREADABLE, /* a buffer held a kind whose size is unknown: at least this many */
    GT_LOSS_CAUSE_COUNT,
};

/* `count` records went missing between `from` and `to`. */
struct gt_loss_note {
    uint32_t kind, cause;
    uint64_t from, to, count;
};

/* The program waited for the writer `count` times between `from` and `to`. */
struct gt_stall_note {
    uint32_t kind, count;
    uint64_t from, to, waited_ns;
};

struct gt_warning_note {
    uint32_t kind;
    uint64_t time;
    uint64_t message;
};

/* The host's clocks, read at one moment. Records are stamped with `realtime`. */
struct gt_clock_note {
    uint32_t kind;
    uint64_t realtime, monotonic, boottime;
};

extern const struct gt_source gt_note_source;
