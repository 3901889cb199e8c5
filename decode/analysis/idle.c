#include "decode/analysis/idle.h"

#include "writer/base/units.h"

/* Queued work starts within this on a free device, so a longer delay is a wait. */
#define LONGEST_LATENCY (30 * GT_MICROSECOND)

bool gt_find_gap(uint64_t *busy_until, const struct gt_event *work, const struct gt_launch *launch,
                 struct gt_gap *gap)
{
    uint64_t start = *busy_until;
    *busy_until = GT_MAX(start, work->end);
    if (!start || work->start <= start)
        return false;
    *gap = (struct gt_gap){start, work->start - start, GT_GAP_UNKNOWN};
    if (!launch)
        return true;
    gap->thread = launch->call->thread;
    uint64_t late = gt_after(GT_MIN(launch->start, work->start), start);
    uint64_t queued = gt_after(work->start, GT_MAX(launch->end, start));
    uint64_t waited = queued > LONGEST_LATENCY ? queued : 0, latency = gap->length - late - waited;
    if (late >= GT_MAX(waited, latency))
        gap->cause = GT_GAP_LATE_HOST;
    else
        gap->cause = waited > latency ? GT_GAP_WAIT : GT_GAP_LAUNCH_LATENCY;
    bool was_elsewhere = gap->cause == GT_GAP_LATE_HOST && launch->has_lull;
    gap->range = was_elsewhere ? gt_range_to_blame(launch, start) : gt_scope_name(launch->scope);
    return true;
}

struct finder {
    struct gt_summing summing;
    gt_gap_sink *sink;
    void *context;
    struct gt_keyed busy_until;
};

static void look_for_gap(void *self, const struct gt_event *work, const struct gt_launch *launch)
{
    struct finder *finder = self;
    struct gt_gap gap;
    uint64_t *busy_until =
        gt_keyed_item(&finder->busy_until, work->trait->device, sizeof(uint64_t));
    finder->summing.observer.failed |= !busy_until;
    if (!busy_until || !gt_find_gap(busy_until, work, launch, &gap))
        return;
    struct gt_totals *totals = finder->summing.totals;
    struct gt_total_key key = {.range = gap.range, .tag = gap.cause};
    if (totals)
        gt_totals_queue(totals, gt_totals_find(totals, key), gap.length);
    if (finder->sink)
        finder->sink(finder->context, finder->summing.observer.process, &gap, work);
}

static void forget_devices(void *self)
{
    struct finder *finder = self;
    const struct gt_observer *observer = &finder->summing.observer;
    gt_keyed_free(&finder->busy_until);
    if (observer->process + 1 == gt_job_size(observer->job))
        finder->sink = NULL; /* medians may take more passes */
}

static const struct gt_observer gap_observer = {
    GT_WORK | GT_CALLS | GT_RANGES, .work = look_for_gap, .process_done = forget_devices};

bool gt_list_gaps(struct gt_job *job, gt_gap_sink *sink, void *context)
{
    struct finder finder = {{gap_observer}, sink, context};
    return gt_replay_for(job, &finder.summing.observer);
}

bool gt_sum_gaps(struct gt_job *job, struct gt_totals *totals, gt_gap_sink *sink, void *context)
{
    struct finder finder = {{gap_observer, totals}, sink, context};
    finder.summing.observer.size = sink ? 0 : sizeof(finder);
    return gt_sum_by_replay(job, &finder.summing);
}
