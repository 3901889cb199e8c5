#include "decode/analysis/steps.h"

#include "decode/analysis/distribution.h"
#include "decode/analysis/timeline.h"

enum {
    MIN_STEPS_LISTED = 100
};

struct divider {
    struct gt_observer observer;
    struct gt_steps steps;
    /* The rest is per process. */
    struct gt_step startup, outside;
    struct gt_bytes list;
    struct gt_keyed busy; /* struct gt_union */
    struct gt_host_counts counts, counts_at_boundary;
    uint64_t marker_runs, marker_id, kernels_in_step;
    bool ended; /* the last inferred step is over */
};

static const struct gt_step_rule *rule_of(const struct divider *divider)
{
    return &GT_ITEMS(&divider->steps.rules, struct gt_step_rule)[divider->observer.process];
}

static bool is_inferred(const struct divider *divider)
{
    return rule_of(divider)->marker && gt_is(rule_of(divider)->marker, GT_KERNELS);
}

static struct gt_step *latest(struct divider *divider)
{
    size_t count = GT_ITEM_COUNT(&divider->list, struct gt_step);
    if (divider->ended)
        return &divider->outside;
    return count ? &GT_ITEMS(&divider->list, struct gt_step)[count - 1] : &divider->startup;
}

static void begin_step(struct divider *divider, struct gt_time_range time)
{
    size_t count = GT_ITEM_COUNT(&divider->list, struct gt_step);
    size_t limit = GT_MAX(GT_MAX_STEPS / gt_job_size(divider->observer.job), MIN_STEPS_LISTED);
    struct gt_step step = {.phase = count < limit ? GT_PHASE_STEP : GT_PHASE_MORE_STEPS,
                           .time = time};
    if (count <= limit)
        gt_bytes_put(&divider->list, &step, sizeof(step));
    else
        latest(divider)->time.last = time.last;
    divider->observer.failed |= divider->list.failed;
}

/* By time alone, as frameworks launch a step's work from several threads. */
static struct gt_step *step_at(struct divider *divider, uint64_t time)
{
    struct gt_step *steps = GT_ITEMS(&divider->list, struct gt_step);
    size_t high = GT_ITEM_COUNT(&divider->list, struct gt_step), low = high;
    for (size_t leap = 1; low && steps[low - 1].time.first > time; leap *= 2) {
        high = low - 1;
        low -= GT_MIN(leap, low);
    }
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (steps[middle].time.first <= time)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return &divider->startup;
    return time <= steps[low - 1].time.last ? &steps[low - 1] : &divider->outside;
}

static void see_range(void *self, const struct gt_event *range)
{
    struct divider *divider = self;
    if (range->trait->by_name != rule_of(divider)->marker || !(range->trait->flags & GT_STEP_RANGE))
        return;
    bool overlaps = divider->list.size && range->start < latest(divider)->time.last;
    if (range->end != GT_STILL_OPEN && !overlaps)
        begin_step(divider, (struct gt_time_range){range->start, range->end});
}

static void see_call(void *self, const struct gt_call *call)
{
    struct divider *divider = self;
    uint64_t start = call->event->start;
    gt_time_range_widen(&divider->startup.time, (struct gt_time_range){start, 0});
    if (call->event->trait->flags & (GT_SYNCS | GT_ALLOCATES))
        gt_host_counts_add(
            is_inferred(divider) ? &divider->counts : &step_at(divider, start)->calls, call);
}

/* The host runs ahead of the GPU, so its calls are divided by what a launch knew of them. */
static void settle_calls(struct divider *divider, struct gt_host_counts now)
{
    struct gt_host_counts *calls = &latest(divider)->calls, then = divider->counts_at_boundary;
    now = (struct gt_host_counts){GT_MAX(now.syncs, then.syncs),
                                  GT_MAX(now.allocations, then.allocations)};
    calls->syncs += now.syncs - then.syncs;
    calls->allocations += now.allocations - then.allocations;
    divider->counts_at_boundary = now;
}

static struct gt_step *follow_sequence(struct divider *divider, const struct gt_event *work,
                                       const struct gt_launch *launch)
{
    const struct gt_step_rule *rule = rule_of(divider);
    if (!gt_is(work->trait, GT_KERNELS))
        return latest(divider);
    bool begins = work->trait->by_shape == rule->marker &&
                  gt_is_another_run(&divider->marker_id, work) &&
                  divider->marker_runs++ % rule->stride == 0;
    bool ends = !begins && divider->marker_runs > (rule->steps - 1) * rule->stride &&
                divider->kernels_in_step == rule->kernels;
    if (launch && (begins || ends))
        settle_calls(divider, launch->before);
    if (begins) {
        latest(divider)->time.last = work->start;
        begin_step(divider, (struct gt_time_range){work->start, work->end});
        divider->kernels_in_step = 0;
    }
    divider->ended |= ends;
    divider->kernels_in_step++;
    if (!divider->ended)
        gt_time_range_widen(&latest(divider)->time, (struct gt_time_range){work->start, work->end});
    return latest(divider);
}

static void see_work(void *self, const struct gt_event *work, const struct gt_launch *launch)
{
    struct divider *divider = self;
    struct gt_time_range time = {work->start, work->end};
    struct gt_step *step = is_inferred(divider)
                               ? follow_sequence(divider, work, launch)
                               : step_at(divider, launch ? launch->start : work->start);
    struct gt_union *busy = gt_keyed_item(&divider->busy, work->trait->device, sizeof(*busy));
    divider->observer.failed |= !busy;
    step->busy += busy ? gt_union_add(busy, time) : 0;
    if (step == &divider->startup || step == &divider->outside)
        gt_time_range_widen(&step->time, time);
    if (gt_is(work->trait, GT_KERNELS)) {
        step->kernels++;
        step->kernel_time += work->end - work->start;
    } else if (work->trait->class == GT_COPY) {
        step->copies++;
        step->copied_bytes += work->amount;
    }
}

static void keep(struct divider *divider, struct gt_step step)
{
    step.process = (uint32_t)divider->observer.process;
    gt_bytes_put(&divider->steps.list, &step, sizeof(step));
    divider->observer.failed |= divider->steps.list.failed;
}

static void close_process(void *self)
{
    struct divider *divider = self;
    struct gt_step *steps = GT_ITEMS(&divider->list, struct gt_step);
    size_t count = GT_ITEM_COUNT(&divider->list, struct gt_step);
    if (count && is_inferred(divider)) {
        settle_calls(divider, divider->counts);
        if (10 * divider->kernels_in_step < 9 * rule_of(divider)->kernels &&
            steps[count - 1].phase == GT_PHASE_STEP)
            steps[count - 1].phase = GT_PHASE_OUTSIDE;
    }
    if (count && divider->startup.time.first && divider->startup.time.first < steps->time.first) {
        divider->startup.time.last = steps->time.first;
        keep(divider, divider->startup);
    }
    for (size_t i = 0; i < count; i++)
        keep(divider, steps[i]);
    divider->outside.phase = GT_PHASE_OUTSIDE;
    if (count && divider->outside.time.first)
        keep(divider, divider->outside);
    gt_bytes_free(&divider->list);
    gt_keyed_free(&divider->busy);
    *divider = (struct divider){divider->observer, divider->steps};
}

static void join(void *self, void *copy)
{
    struct divider *divider = self, *other = copy;
    gt_join_lists(self, &divider->steps.list, &other->steps.list);
}

bool gt_find_steps(struct gt_job *job, struct gt_steps *steps)
{
    struct divider divider = {{GT_WORK | GT_CALLS | GT_RANGES, .work = see_work, .call = see_call,
                               .range_begins = see_range, .process_done = close_process,
                               .size = sizeof(divider), .join = join}};
    bool fine =
        gt_find_step_rules(job, &divider.steps.rules) && gt_replay_for(job, &divider.observer);
    *steps = divider.steps;
    return fine;
}

bool gt_steps_median(const struct gt_steps *steps, uint64_t *count, double *median)
{
    const struct gt_step *list = GT_ITEMS(&steps->list, struct gt_step);
    struct gt_distribution times = {0};
    int64_t budget = INT64_MAX;
    bool fine = true;
    for (size_t i = 0; fine && i < GT_ITEM_COUNT(&steps->list, struct gt_step); i++)
        fine = list[i].phase != GT_PHASE_STEP ||
               gt_distribution_add(&times, list[i].time.last - list[i].time.first, &budget);
    gt_distribution_end_pass(&times);
    *count = times.count;
    *median = times.median;
    return fine;
}

void gt_steps_free(struct gt_steps *steps)
{
    gt_bytes_free(&steps->rules);
    gt_bytes_free(&steps->list);
}
