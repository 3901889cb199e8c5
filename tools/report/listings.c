/* The reports that have a row per event, printed as the trace is read. */
#include "decode/analysis/replay.h"
#include "tools/cli.h"
#include "tools/report/reports.h"

struct listing {
    struct gt_observer observer;
    struct gt_reporter *reporter;
    struct gt_bytes shapes; /* struct shown_shape, by trait */
};

struct shown_shape {
    struct gt_dimensions grid, block;
};

static void list(struct gt_reporter *reporter, const struct gt_heading *headings,
                 struct gt_observer observer, const char *if_empty)
{
    struct listing listing = {observer, reporter};
    gt_table_begin(&reporter->printer, "rows", NULL, headings);
    gt_check_memory(gt_replay_for(&reporter->job, &listing.observer));
    gt_end_rows(reporter, if_empty);
    gt_bytes_free(&listing.shapes);
}

static const struct shown_shape *show_shape(struct listing *listing, const struct gt_trait *trait)
{
    size_t size = (trait->id + 1) * sizeof(struct shown_shape);
    if (size > listing->shapes.size)
        gt_check_memory(gt_bytes_cover(&listing->shapes, size));
    struct shown_shape *shown = &GT_ITEMS(&listing->shapes, struct shown_shape)[trait->id];
    if (!shown->grid.text[0])
        *shown = (struct shown_shape){gt_show_dimensions(trait->shape.grid),
                                      gt_show_dimensions(trait->shape.block)};
    return shown;
}

static void print_work(void *self, const struct gt_event *work, const struct gt_launch *launch)
{
    struct listing *listing = self;
    const struct gt_trait *trait = work->trait;
    const struct shown_shape *shape = show_shape(listing, trait);
    bool has_shape = shape->grid.text[0];
    GT_ROW(&listing->reporter->printer,
           gt_process_cell(listing->reporter, listing->observer.process), GT_WHOLE(work->start),
           GT_WHOLE(work->end - work->start), GT_WHOLE(trait->device), GT_WHOLE(trait->stream),
           GT_WHOLE(work->id), GT_WHOLE_IF(launch, launch->end - launch->start),
           GT_WHOLE_IF(launch, gt_after(work->start, launch->end)),
           has_shape ? GT_TEXT(shape->grid.text) : GT_EMPTY,
           has_shape ? GT_TEXT(shape->block.text) : GT_EMPTY,
           GT_WHOLE_IF(gt_is(trait, GT_COPIES), work->amount),
           gt_name_cell(launch ? gt_scope_name(launch->scope) : NULL), gt_name_cell(trait));
}

void gt_report_gpu_trace(struct gt_reporter *reporter)
{
    static const struct gt_heading headings[] = {
        GT_EVENT_HEADINGS,
        {"device", "GPU", GT_UNIT_ID, 1},
        {"stream", "Stream", GT_UNIT_ID},
        {"correlation_id", "Id", GT_UNIT_ID, 5},
        {"call_ns", "Call", GT_UNIT_TIME, 4},
        {"queue_ns", "Queue", GT_UNIT_TIME, 2},
        {"grid", "Grid", GT_UNIT_WORD, 3},
        {"block", "Block", GT_UNIT_WORD, 4},
        {"bytes", "Bytes", GT_UNIT_BYTES, 3},
        {"range", "Range", GT_UNIT_NAME, 2},
        {"name", "Name", GT_UNIT_NAME},
        {0},
    };
    list(reporter, headings,
         (struct gt_observer){GT_WORK | GT_CALLS | GT_RANGES, .work = print_work}, GT_NO_WORK);
}

static void print_call(void *self, const struct gt_call *call)
{
    struct listing *listing = self;
    const struct gt_event *event = call->event;
    GT_ROW(&listing->reporter->printer,
           gt_process_cell(listing->reporter, listing->observer.process), GT_WHOLE(event->start),
           GT_WHOLE(event->end - event->start), GT_WHOLE(event->trait->thread), GT_WHOLE(event->id),
           gt_name_cell(gt_scope_name(call->scope)), gt_name_cell(event->trait));
}

void gt_report_api_trace(struct gt_reporter *reporter)
{
    static const struct gt_heading headings[] = {
        GT_EVENT_HEADINGS,
        {"thread", "Thread", GT_UNIT_ID},
        {"correlation_id", "Id", GT_UNIT_ID, 2},
        {"range", "Range", GT_UNIT_NAME, 1},
        {"name", "Name", GT_UNIT_NAME},
        {0},
    };
    list(reporter, headings, (struct gt_observer){GT_CALLS | GT_RANGES, .call = print_call},
         GT_NO_CALLS);
}
