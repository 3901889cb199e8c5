#include "tools/diff/outline.h"

#include "decode/analysis/naming.h"
#include "decode/analysis/replay.h"
#include "tools/cli.h"

/* The ranges of one name that could be the steps. */
struct candidate {
    struct gt_bytes steps;
    uint64_t time, end;
};

struct surveyor {
    struct gt_observer observer;
    const struct gt_warm_up *warm_up;
    struct gt_outline *outlines;
    struct gt_keyed candidates;
    uint64_t launches;
};

static void see_range(void *self, const struct gt_event *range)
{
    struct surveyor *surveyor = self;
    struct gt_outline *outline = &surveyor->outlines[surveyor->observer.process];
    outline->has_ranges = true;
    if (gt_matches_patterns(&surveyor->warm_up->range, range->trait->name->text)) {
        outline->has_warm_up_range = true;
        outline->begin = GT_MAX(outline->begin, range->end);
    }
    if (!(range->trait->flags & GT_STEP_RANGE) || range->end == GT_STILL_OPEN)
        return;
    struct candidate *candidate =
        gt_keyed_item(&surveyor->candidates, range->trait->by_name->id, sizeof(*candidate));
    gt_check_memory(candidate);
    if (range->start < candidate->end)
        return;
    struct gt_marked_step step = {{range->start, range->end}};
    gt_bytes_put(&candidate->steps, &step, sizeof(step));
    gt_check_memory(!candidate->steps.failed);
    candidate->time += range->end - range->start;
    candidate->end = range->end;
}

static void see_kernel(void *self, const struct gt_event *work, const struct gt_launch *launch)
{
    struct surveyor *surveyor = self;
    struct gt_outline *outline = &surveyor->outlines[surveyor->observer.process];
    if (gt_is(work->trait, GT_KERNELS) && surveyor->launches++ < surveyor->warm_up->launches)
        outline->begin = GT_MAX(outline->begin, (launch ? launch->start : work->start) + 1);
}

static void drop_warm_up(struct gt_outline *outline, uint64_t skipped_steps)
{
    struct gt_marked_step *steps = GT_ITEMS(&outline->steps, struct gt_marked_step);
    size_t count = GT_ITEM_COUNT(&outline->steps, struct gt_marked_step);
    size_t dropped = GT_MIN(skipped_steps, count);
    while (dropped < count && steps[dropped].time.first < outline->begin)
        dropped++;
    if (!dropped)
        return;
    outline->begin = GT_MAX(outline->begin, steps[dropped - 1].time.last);
    outline->steps.size -= dropped * sizeof(*steps);
    memmove(steps, steps + dropped, outline->steps.size);
}

static void close_process(void *self)
{
    struct surveyor *surveyor = self;
    struct gt_outline *outline = &surveyor->outlines[surveyor->observer.process];
    struct candidate *all = GT_ITEMS(&surveyor->candidates.items, struct candidate), *longest = all;
    size_t count = GT_ITEM_COUNT(&surveyor->candidates.items, struct candidate);
    for (size_t i = 0; i < count; i++)
        longest = all[i].time > longest->time ? &all[i] : longest;
    for (size_t i = 0; i < count; i++) {
        if (&all[i] == longest)
            outline->steps = all[i].steps;
        else
            gt_bytes_free(&all[i].steps);
    }
    outline->has_steps = count;
    if (surveyor->warm_up->time)
        outline->begin =
            GT_MAX(outline->begin, surveyor->observer.job->time.first + surveyor->warm_up->time);
    drop_warm_up(outline, surveyor->warm_up->steps);
    gt_keyed_free(&surveyor->candidates);
    surveyor->launches = 0;
}

void gt_outline_job(struct gt_job *job, const struct gt_warm_up *warm_up,
                    struct gt_outline *outlines)
{
    struct surveyor surveyor = {{GT_RANGES | (warm_up->launches ? GT_KERNELS | GT_CALLS : 0),
                                 .work = see_kernel, .range_begins = see_range,
                                 .process_done = close_process},
                                warm_up,
                                outlines};
    gt_check_memory(gt_replay_for(job, &surveyor.observer));
}
