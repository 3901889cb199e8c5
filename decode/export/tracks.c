#include "decode/export/tracks.h"

#include <inttypes.h>
#include <stdlib.h>

#include "writer/base/hash.h"

enum {
    MAX_DEPTH = 200, /* Perfetto drops slices nested deeper than 255 */
    /* The first lanes are always tried, and a few of the others in turn, so that any number of
     * spans may overlap at a constant cost each. */
    FIRST_LANES = 16,
    PROBES = 8,
};

static struct gt_lane *add_lane(struct gt_tracks *tracks, struct gt_track *track)
{
    struct gt_lane *lane = gt_bytes_extend(&track->lanes, sizeof(*lane));
    if (lane)
        *lane =
            (struct gt_lane){++tracks->lane_count, .is_first = track->lanes.size == sizeof(*lane)};
    return lane;
}

static void name_track(const struct gt_survey *survey, struct gt_track *track,
                       const struct gt_look *look)
{
    struct gt_bytes *name = &track->name;
    const struct gt_described *thread = NULL, *system = NULL;
    const char *title = (const char *)look->title.data;
    switch (track->type) {
    case GT_TRACK_THREAD:
    case GT_TRACK_FLOATING:
    case GT_TRACK_SAMPLES:
        thread = gt_survey_find(&survey->threads, track->id, sizeof(*thread));
        system = gt_survey_find(&survey->system_threads, track->id, sizeof(*system));
        if (thread && thread->name->size)
            gt_bytes_put(name, thread->name->text, thread->name->size);
        else if (system && system->name->size)
            gt_bytes_printf(name, "%s %" PRIu64, system->name->text, track->id);
        else
            gt_bytes_printf(name, "thread %" PRIu64, track->id);
        gt_bytes_put_text(name, track->type == GT_TRACK_FLOATING  ? " ranges"
                                : track->type == GT_TRACK_SAMPLES ? " samples"
                                                                  : "");
        return;
    case GT_TRACK_KIND:
        gt_bytes_put(name, look->kind.data, look->kind.size);
        return;
    case GT_TRACK_MEMORY:
        if (!strcmp(title, "device"))
            gt_bytes_printf(name, "GPU %" PRIu64 " memory", track->device);
        else
            gt_bytes_printf(name, "GPU %" PRIu64 " %s memory", track->device, title);
        return;
    case GT_TRACK_POWER:
        gt_bytes_printf(name, "GPU %" PRIu64 " power", track->device);
        return;
    default:
        gt_bytes_printf(name, "GPU %" PRIu64, track->device);
        if (track->id != UINT32_MAX)
            gt_bytes_printf(name, " stream %" PRIu64, track->id);
        gt_bytes_put_text(name, track->type == GT_TRACK_WAITS   ? " waits"
                                : track->type == GT_TRACK_QUEUE ? " queue depth"
                                                                : "");
    }
}

static struct gt_track *find(struct gt_tracks *tracks, const struct gt_look *look,
                             enum gt_track_type type, uint64_t device, uint64_t id)
{
    uint64_t key[] = {type, device, id};
    uint32_t index = gt_string_set_add(&tracks->keys, key, sizeof(key), NULL);
    if (index < gt_track_count(tracks))
        return gt_track_at(tracks, index);
    bool fine = index != GT_NO_ID && gt_bytes_reserve(&tracks->all, sizeof(void *));
    struct gt_track *track = fine ? malloc(sizeof(*track)) : NULL;
    if (!track)
        return NULL;
    *track = (struct gt_track){type, device, id};
    gt_bytes_put(&tracks->all, &track, sizeof(void *));
    name_track(tracks->survey, track, look);
    return add_lane(tracks, track) && !track->name.failed ? track : NULL;
}

struct gt_track *gt_track_of(struct gt_tracks *tracks, const struct gt_look *look)
{
    uint64_t device = look->details[GT_DETAIL_DEVICE], stream = look->details[GT_DETAIL_STREAM];
    if (gt_figure_is_work(look->figure))
        return find(tracks, look, GT_TRACK_STREAM, device, stream);
    if (look->figure == GT_FIGURE_WAIT) {
        const uint64_t *owner = gt_survey_find(&tracks->survey->contexts,
                                               look->details[GT_DETAIL_CONTEXT], sizeof(*owner));
        return find(tracks, look, GT_TRACK_WAITS, owner ? *owner : 0, stream);
    }
    if (look->figure == GT_FIGURE_OTHER)
        return find(tracks, look, GT_TRACK_KIND, 0, gt_hash(look->kind.data, look->kind.size, 0));
    if (look->figure == GT_FIGURE_SAMPLE)
        return find(tracks, look, GT_TRACK_SAMPLES, 0, look->details[GT_DETAIL_THREAD]);
    if (look->figure == GT_FIGURE_ALLOCATION)
        return find(tracks, look, GT_TRACK_MEMORY, device, look->details[GT_DETAIL_MEMORY_KIND]);
    if (look->figure == GT_FIGURE_POWER)
        return find(tracks, look, GT_TRACK_POWER, device, 0);
    return find(tracks, look, look->floats ? GT_TRACK_FLOATING : GT_TRACK_THREAD, 0,
                look->details[GT_DETAIL_THREAD]);
}

struct gt_track *gt_queue_of(struct gt_tracks *tracks, const struct gt_look *work)
{
    return find(tracks, work, GT_TRACK_QUEUE, work->track->device, work->track->id);
}

static inline bool fits(struct gt_lane *lane, const struct gt_span *span, size_t max_depth)
{
    const uint64_t *ends = GT_ITEMS(&lane->ends, uint64_t);
    size_t depth = GT_ITEM_COUNT(&lane->ends, uint64_t);
    while (depth && ends[depth - 1] <= span->start)
        depth--;
    lane->ends.size = depth * sizeof(*ends);
    return !depth || (depth < max_depth && span->end <= ends[depth - 1]);
}

struct gt_lane *gt_track_place(struct gt_tracks *tracks, struct gt_track *track,
                               const struct gt_span *span)
{
    struct gt_lane *lanes = GT_ITEMS(&track->lanes, struct gt_lane), *lane = NULL;
    size_t count = GT_ITEM_COUNT(&track->lanes, struct gt_lane);
    /* A kernel that runs during another is not a part of it. */
    size_t max_depth = track->type <= GT_TRACK_FLOATING ? MAX_DEPTH : 1;
    for (size_t i = 0; !lane && i < GT_MIN(count, FIRST_LANES + PROBES); i++) {
        size_t index =
            i < FIRST_LANES ? i : FIRST_LANES + track->last_probed++ % (count - FIRST_LANES);
        lane = fits(&lanes[index], span, max_depth) ? &lanes[index] : NULL;
    }
    lane = lane ? lane : add_lane(tracks, track);
    if (lane)
        gt_bytes_put(&lane->ends, &span->end, sizeof(span->end));
    return lane && !lane->ends.failed ? lane : NULL;
}

void gt_tracks_clear(struct gt_tracks *tracks)
{
    for (size_t i = 0; i < gt_track_count(tracks); i++) {
        struct gt_track *track = gt_track_at(tracks, i);
        for (size_t j = 0; j < GT_ITEM_COUNT(&track->lanes, struct gt_lane); j++)
            gt_bytes_free(&GT_ITEMS(&track->lanes, struct gt_lane)[j].ends);
        gt_bytes_free(&track->lanes);
        gt_bytes_free(&track->name);
        gt_bytes_free(&track->waiting);
        free(track);
    }
    gt_bytes_free(&tracks->all);
    gt_string_set_free(&tracks->keys);
    *tracks = (struct gt_tracks){.lane_count = tracks->lane_count};
}
