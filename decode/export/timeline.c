#include "decode/export/timeline.h"

#include <stdlib.h>

#include "decode/export/spans.h"
#include "writer/base/units.h"

enum {
    RECENT_LAUNCHES = 1 << 17, /* correlation ids; far more than a driver queues */
    LOOK_AHEAD = 32,
    MAX_WAITING = 1 << 20,
};

struct gt_recent_launch {
    uint64_t start;
    uint32_t id;
    uint32_t part; /* that has the call; 0 once its arrow has arrived */
};

struct allocation {
    struct gt_track *track;
    uint64_t bytes;
};

uint64_t gt_drawing_fact(const struct gt_drawing *drawing, const char *key, uint64_t fallback)
{
    const char *text = gt_metadata_find(&drawing->survey->process->trace.metadata, key);
    uint64_t number;
    return text && gt_parse_count(text, &number) && number <= INT32_MAX ? number : fallback;
}

static void write_out(struct gt_drawing *drawing)
{
    drawing->part_bytes += drawing->out.size;
    int error = gt_courier_send(&drawing->courier, &drawing->out);
    if (error)
        gt_export_fail(drawing->export, strerror(error));
}

static void end_part(struct gt_drawing *drawing)
{
    if (!drawing->part_is_open)
        return;
    gt_bytes_put_text(&drawing->out, drawing->format->ending);
    if (!drawing->export->failed)
        write_out(drawing);
    int error = gt_courier_finish(&drawing->courier);
    if (error)
        gt_export_fail(drawing->export, strerror(error));
    drawing->part_is_open = false;
}

static void begin_part(struct gt_drawing *drawing)
{
    const struct gt_timeline_format *format = drawing->format;
    end_part(drawing);
    struct gt_export_file file =
        drawing->export->create(format->file_per_process ? drawing->survey->process : NULL);
    gt_courier_start(&drawing->courier, file.descriptor);
    drawing->part++;
    drawing->part_bytes = 0;
    drawing->part_is_open = true;
    drawing->part_has_strokes = false;
    format->begin_part(drawing);
    format->begin_process(drawing);
}

static struct gt_stroke level_stroke(struct gt_track *track, uint64_t time)
{
    return (struct gt_stroke){track, GT_ITEMS(&track->lanes, struct gt_lane), time, time,
                              .value = track->level};
}

/* So that a part or a window does not start with its memory and power unknown. */
static void restate_levels(struct gt_drawing *drawing, uint64_t time)
{
    for (size_t i = 0; i < gt_track_count(&drawing->tracks); i++) {
        struct gt_stroke stroke = level_stroke(gt_track_at(&drawing->tracks, i), time);
        if (stroke.track->type >= GT_TRACK_MEMORY && stroke.value)
            drawing->format->draw(drawing, &stroke);
    }
}

static bool overflows(const struct gt_drawing *drawing)
{
    uint64_t limit = drawing->export->part_size;
    return limit && drawing->part_has_strokes &&
           drawing->part_bytes + drawing->out.size + strlen(drawing->format->ending) > limit;
}

static void draw(struct gt_drawing *drawing, struct gt_stroke *stroke)
{
    size_t before = drawing->out.size;
    drawing->format->draw(drawing, stroke);
    if (GT_UNLIKELY(overflows(drawing))) {
        drawing->out.size = before;
        begin_part(drawing);
        restate_levels(drawing, stroke->start);
        stroke->receives_arrow = false;
        drawing->format->draw(drawing, stroke);
    }
    drawing->part_has_strokes = true;
    if (GT_UNLIKELY(drawing->out.size >= GT_COURIER_LOAD))
        write_out(drawing);
}

static void draw_level(struct gt_drawing *drawing, struct gt_track *track, uint64_t time)
{
    struct gt_stroke stroke = level_stroke(track, time);
    if (!drawing->is_before_window || track->type == GT_TRACK_QUEUE)
        draw(drawing, &stroke);
}

/* A value is drawn only once time has moved on, as a graph queues many operations at once. */
static void change_depth(struct gt_drawing *drawing, struct gt_track *queue, uint64_t time,
                         int change)
{
    if (queue->level_is_owed && time > queue->level_time)
        draw_level(drawing, queue, queue->level_time);
    queue->level += (uint64_t)change;
    queue->level_time = GT_MAX(queue->level_time, time);
    queue->level_is_owed = true;
}

static void dequeue_until(struct gt_drawing *drawing, struct gt_track *queue, uint64_t time)
{
    uint64_t *starts = GT_ITEMS(&queue->waiting, uint64_t);
    size_t count = GT_ITEM_COUNT(&queue->waiting, uint64_t);
    while (queue->started < count &&
           (starts[queue->started] <= time || count - queue->started > MAX_WAITING))
        change_depth(drawing, queue, starts[queue->started++], -1);
    if (queue->started > count / 2) {
        queue->waiting.size -= queue->started * sizeof(*starts);
        memmove(starts, starts + queue->started, queue->waiting.size);
        queue->started = 0;
    }
}

/* A stream runs its work in the order launched, so once an operation starts, its queue's depth is
 * known up to the time of that launch. */
static void enqueue(struct gt_drawing *drawing, const struct gt_stroke *work, uint64_t launched)
{
    struct gt_track *stream = work->track;
    if (GT_UNLIKELY(!stream->queue))
        stream->queue = gt_queue_of(&drawing->tracks, work->span->look);
    struct gt_track *queue = stream->queue;
    if (!gt_export_has_memory(drawing->export, queue))
        return;
    dequeue_until(drawing, queue, launched);
    change_depth(drawing, queue, launched, 1);
    gt_bytes_put(&queue->waiting, &work->start, sizeof(work->start));
    gt_export_has_memory(drawing->export, !queue->waiting.failed);
}

static void allocate(struct gt_drawing *drawing, const struct gt_stroke *stroke)
{
    const struct gt_span *span = stroke->span;
    struct allocation *block = gt_keyed_item(&drawing->allocations, span->id, sizeof(*block));
    if (!gt_export_has_memory(drawing->export, block))
        return;
    /* An address that is handed out again was freed, even if that record is missing. */
    struct gt_track *freed = block->track;
    if (freed)
        freed->level -= block->bytes;
    *block = (struct allocation){span->look->frees ? NULL : stroke->track, span->amount};
    if (block->track) {
        block->track->level += block->bytes;
        draw_level(drawing, block->track, stroke->start);
    }
    if (freed && freed != block->track)
        draw_level(drawing, freed, stroke->start);
}

static void draw_slice(struct gt_drawing *drawing, struct gt_stroke *stroke)
{
    const struct gt_span *span = stroke->span;
    struct gt_recent_launch *launch = &drawing->launches[span->id % RECENT_LAUNCHES];
    uint32_t id = (uint32_t)span->id;
    __builtin_prefetch(&drawing->launches[(span->id + LOOK_AHEAD) % RECENT_LAUNCHES], 1);
    stroke->lane = gt_track_place(&drawing->tracks, stroke->track, span);
    if (!gt_export_has_memory(drawing->export, stroke->lane))
        return;
    /* A driver call may share the id of the runtime call around it. */
    stroke->sends_arrow = span->look->launches && span->id && launch->id != id;
    bool was_launched = stroke->track->type == GT_TRACK_STREAM && span->id && launch->id == id;
    stroke->receives_arrow = was_launched && launch->part == drawing->part;
    draw(drawing, stroke);
    if (stroke->sends_arrow)
        *launch = (struct gt_recent_launch){stroke->start, id, (uint32_t)drawing->part};
    if (was_launched)
        launch->part = 0;
    if (was_launched && drawing->format->last_figure >= GT_FIGURE_POWER)
        enqueue(drawing, stroke, launch->start);
}

static void enter_window(struct gt_drawing *drawing)
{
    if (drawing->is_before_window)
        restate_levels(drawing, drawing->export->filter.window.first);
    drawing->is_before_window = false;
}

static void draw_span(struct gt_drawing *drawing, const struct gt_span *span)
{
    struct gt_look *look = span->look;
    if (look->figure == GT_FIGURE_POWER && !gt_look_has(look, GT_DETAIL_AMOUNT))
        return;
    if (GT_UNLIKELY(drawing->is_before_window) && span->start >= drawing->survey->window.first)
        enter_window(drawing);
    if (GT_UNLIKELY(!look->track))
        look->track = gt_track_of(&drawing->tracks, look);
    if (!gt_export_has_memory(drawing->export, look->track))
        return;
    const struct gt_clock_fit *clock = &drawing->export->clocks[drawing->process];
    struct gt_stroke stroke = {look->track, NULL, gt_aligned_time(clock, span->start),
                               gt_aligned_time(clock, span->end), span};
    drawing->export->records += look->figure != GT_FIGURE_ALLOCATION || !drawing->is_before_window;
    if (look->figure == GT_FIGURE_ALLOCATION) {
        allocate(drawing, &stroke);
    } else if (look->figure == GT_FIGURE_POWER) {
        look->track->level = span->amount;
        draw_level(drawing, look->track, stroke.start);
    } else {
        draw_slice(drawing, &stroke);
    }
}

static void finish_counters(struct gt_drawing *drawing)
{
    enter_window(drawing);
    for (size_t i = 0; i < gt_track_count(&drawing->tracks); i++) {
        struct gt_track *queue = gt_track_at(&drawing->tracks, i);
        dequeue_until(drawing, queue, UINT64_MAX);
        if (queue->level_is_owed)
            draw_level(drawing, queue, queue->level_time);
    }
}

static void draw_process(struct gt_drawing *drawing)
{
    struct gt_export *export = drawing->export;
    struct gt_spans spans = {{export, drawing->survey, true}, drawing->format->last_figure};
    size_t before = drawing->out.size;
    drawing->tracks.survey = drawing->survey;
    drawing->is_before_window = export->filter.has_window;
    memset(drawing->launches, 0, RECENT_LAUNCHES * sizeof(*drawing->launches));
    if (!drawing->part_is_open || drawing->format->file_per_process) {
        begin_part(drawing);
    } else {
        drawing->format->begin_process(drawing);
        if (overflows(drawing)) {
            drawing->out.size = before;
            begin_part(drawing);
        }
    }
    for (const struct gt_span *span; !export->failed && (span = gt_spans_next(&spans));)
        draw_span(drawing, span);
    if (!export->failed)
        finish_counters(drawing);
    gt_spans_free(&spans);
    gt_tracks_clear(&drawing->tracks);
    gt_keyed_free(&drawing->allocations);
}

void gt_draw_job(struct gt_drawing *drawing)
{
    struct gt_export *export = drawing->export;
    size_t count = gt_job_size(export->job);
    struct gt_survey *surveys = gt_survey_job(export, NULL);
    struct gt_time_range time = {0};
    drawing->launches = malloc(RECENT_LAUNCHES * sizeof(*drawing->launches));
    if (surveys && gt_export_has_memory(export, drawing->launches)) {
        for (size_t i = 0; i < count; i++) {
            uint64_t start = gt_aligned_time(&export->clocks[i], surveys[i].time.first);
            gt_time_range_widen(&time, (struct gt_time_range){start, start});
        }
        drawing->first_time = time.first;
        for (; drawing->process < count && !export->failed; drawing->process++) {
            drawing->survey = &surveys[drawing->process];
            draw_process(drawing);
        }
    }
    end_part(drawing);
    gt_bytes_free(&drawing->out);
    free(drawing->launches);
    gt_surveys_free(surveys, count);
}
