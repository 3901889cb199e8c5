/* Where spans are drawn. Viewers drop a slice that partly overlaps another, so a track has as many
 * lanes as it takes to avoid that. */
#pragma once

#include "decode/export/look.h"
#include "decode/export/survey.h"

enum gt_track_type {
    GT_TRACK_THREAD,
    GT_TRACK_FLOATING, /* a thread's start/end ranges */
    GT_TRACK_SAMPLES,  /* a thread's */
    GT_TRACK_STREAM,
    GT_TRACK_WAITS,
    GT_TRACK_KIND,
    /* Counters. */
    GT_TRACK_QUEUE,
    GT_TRACK_MEMORY,
    GT_TRACK_POWER,
};

struct gt_lane {
    uint64_t number;      /* from 1, and unique in the job */
    uint64_t declared_in; /* for the format: the last part that described it */
    struct gt_bytes ends; /* uint64_t: of the spans that are open, outermost first */
    bool is_first;
};

struct gt_track {
    enum gt_track_type type;
    uint64_t device, id; /* `id` is the thread or stream */
    struct gt_bytes name;
    struct gt_bytes lanes; /* struct gt_lane; a counter has one */
    size_t last_probed;

    /* A counter's last value; for a queue also when that was, and whether it is yet to be drawn. */
    uint64_t level, level_time;
    bool level_is_owed;
    struct gt_track *queue;  /* a stream's */
    struct gt_bytes waiting; /* a queue's: when each of its operations starts */
    size_t started;
};

/* Set `survey` for each process. */
struct gt_tracks {
    const struct gt_survey *survey;
    struct gt_string_set keys;
    struct gt_bytes all; /* pointers */
    uint64_t lane_count;
};

/* These return NULL when memory runs out. */
struct gt_track *gt_track_of(struct gt_tracks *tracks, const struct gt_look *look);
struct gt_track *gt_queue_of(struct gt_tracks *tracks, const struct gt_look *work);
/* Spans must come in order. Valid until the next call. */
struct gt_lane *gt_track_place(struct gt_tracks *tracks, struct gt_track *track,
                               const struct gt_span *span);
/* Forgets a process's tracks. */
void gt_tracks_clear(struct gt_tracks *tracks);

static inline size_t gt_track_count(const struct gt_tracks *tracks)
{
    return GT_ITEM_COUNT(&tracks->all, void *);
}

static inline struct gt_track *gt_track_at(const struct gt_tracks *tracks, size_t index)
{
    return GT_ITEMS(&tracks->all, struct gt_track *)[index];
}
