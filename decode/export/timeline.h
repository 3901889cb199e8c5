/* What the timeline formats share: the order, tracks, counters and the split into parts. */
#pragma once

#include "decode/export/courier.h"
#include "decode/export/tracks.h"

struct gt_drawing;

/* A slice, or without a span a counter's value. Its times are on the job's clock. */
struct gt_stroke {
    struct gt_track *track;
    struct gt_lane *lane;
    uint64_t start, end;
    const struct gt_span *span;
    uint64_t value;
    bool sends_arrow,
        receives_arrow; /* only the first work of a launch in this part receives one */
};

/* Each function appends to `out`. */
struct gt_timeline_format {
    enum gt_figure last_figure;
    bool file_per_process;
    void (*begin_part)(struct gt_drawing *drawing);
    void (*begin_process)(struct gt_drawing *drawing); /* again in each part */
    void (*draw)(struct gt_drawing *drawing, const struct gt_stroke *stroke);
    const char *ending;
};

/* Set the first two members and zero the rest. A format embeds it as its first member. */
struct gt_drawing {
    struct gt_export *export;
    const struct gt_timeline_format *format;

    struct gt_bytes out;
    uint64_t part;       /* from 1 */
    uint64_t first_time; /* of the job */
    size_t process;
    const struct gt_survey *survey;

    struct gt_courier courier;
    uint64_t part_bytes; /* written out */
    bool part_is_open, part_has_strokes;
    struct gt_tracks tracks;
    struct gt_keyed allocations;
    struct gt_recent_launch *launches;
    bool is_before_window;
};

void gt_draw_job(struct gt_drawing *drawing);
/* A number from the current process's metadata. */
uint64_t gt_drawing_fact(const struct gt_drawing *drawing, const char *key, uint64_t fallback);
