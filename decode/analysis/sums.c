#include "decode/analysis/sums.h"

#include <stdlib.h>

#include "decode/analysis/scan.h"

static void fork_totals(const void *self, void *copy)
{
    const struct gt_summing *summing = self;
    struct gt_summing *other = copy;
    other->totals = calloc(1, sizeof(*other->totals));
    other->observer.failed |= !other->totals;
    if (other->totals)
        gt_totals_fork(summing->totals, other->totals);
}

static void join_totals(void *self, void *copy)
{
    struct gt_summing *summing = self, *other = copy;
    if (other->totals)
        gt_totals_join(summing->totals, other->totals);
    free(other->totals);
}

static void begin_pass(const struct gt_job *job, struct gt_summing *summing)
{
    summing->observer.fork = fork_totals;
    summing->observer.join = join_totals;
    gt_totals_begin_pass(summing->totals, summing->observer.size ? gt_replay_workers(job) : 1);
}

bool gt_sum_by_replay(struct gt_job *job, struct gt_summing *summing)
{
    do {
        begin_pass(job, summing);
        if (!gt_replay_for(job, &summing->observer))
            return false;
    } while (gt_totals_end_pass(summing->totals));
    return !summing->totals->failed;
}

/* For an observer with no state but its totals. */
static bool sum_statelessly(struct gt_job *job, struct gt_observer observer,
                            struct gt_totals *totals)
{
    observer.size = sizeof(struct gt_summing);
    return gt_sum_by_replay(job, &(struct gt_summing){observer, totals});
}

static struct gt_totals *totals_of(void *self)
{
    return ((struct gt_summing *)self)->totals;
}

struct event_summing {
    struct gt_summing summing;
    unsigned by_shape;
};

static void add_event(void *self, const struct gt_event *event)
{
    const struct event_summing *state = self;
    const struct gt_trait *trait = event->trait;
    struct gt_totals *totals = totals_of(self);
    if (!gt_is(trait, state->summing.observer.classes) || event->end == GT_STILL_OPEN)
        return;
    struct gt_total *row =
        gt_totals_of(totals, gt_is(trait, state->by_shape) ? trait->by_shape : trait->by_name);
    gt_totals_queue(totals, row, event->end - event->start);
    if (event->amount && row && !row->time.narrowed)
        row->sums[GT_SUM_AMOUNT] += event->amount;
}

static void add_work(void *self, const struct gt_event *work, const struct gt_launch *launch)
{
    add_event(self, work);
}

static void add_call(void *self, const struct gt_call *call)
{
    add_event(self, call->event);
}

static struct event_summing event_summing(unsigned classes, unsigned by_shape,
                                          struct gt_totals *totals)
{
    struct gt_observer observer = {classes, .work = add_work, .call = add_call,
                                   .range_begins = add_event, .size = sizeof(struct event_summing)};
    return (struct event_summing){{observer, totals}, by_shape};
}

bool gt_sum_events(struct gt_job *job, unsigned classes, unsigned by_shape,
                   struct gt_totals *totals)
{
    struct event_summing state = event_summing(classes, by_shape, totals);
    if (gt_has_patterns(&job->query->ranges))
        return gt_sum_by_replay(job, &state.summing);
    do
        gt_scan(job, classes & ~GT_ONLY(GT_OPEN_RANGE), by_shape, totals);
    while (gt_totals_end_pass(totals));
    return !totals->failed;
}

bool gt_sum_events_beside(struct gt_job *job, unsigned classes, unsigned by_shape,
                          struct gt_totals *totals, struct gt_observer *const *observers,
                          size_t count)
{
    struct event_summing state = event_summing(classes, by_shape, totals);
    struct gt_observer *all[GT_MAX_COMPANIONS + 1] = {&state.summing.observer};
    memcpy(all + 1, observers, count * sizeof(void *));
    begin_pass(job, &state.summing);
    if (!gt_replay(job, all, count + 1))
        return false;
    return gt_totals_end_pass(totals) ? gt_sum_events(job, classes, by_shape, totals)
                                      : !totals->failed;
}

bool gt_sum_unified_memory(struct gt_job *job, struct gt_totals *totals)
{
    struct event_summing state = {
        {{.classes = GT_ONLY(GT_UNIFIED), .other = add_event, .size = sizeof(state)}, totals}};
    return gt_sum_by_replay(job, &state.summing);
}

static void add_projection(void *self, const struct gt_range *range)
{
    const struct gt_event *event = &range->event;
    uint64_t sums[] = {event->end - event->start, range->gpu.operations, range->level,
                       range->children};
    if (range->gpu.operations && event->end != GT_STILL_OPEN)
        gt_totals_add(totals_of(self), gt_totals_of(totals_of(self), event->trait->by_name),
                      range->gpu.time.last - range->gpu.time.first, sums, GT_COUNT(sums));
}

bool gt_sum_projections(struct gt_job *job, struct gt_totals *totals)
{
    struct gt_observer observer = {GT_WORK | GT_CALLS | GT_RANGES, .range_done = add_projection};
    return sum_statelessly(job, observer, totals);
}

struct range_summing {
    struct gt_summing summing;
    uint64_t kernels;
    struct gt_bytes last_kernel; /* uint64_t by range trait, so that recursion counts once */
};

static void add_to_ranges(void *self, const struct gt_event *work, const struct gt_launch *launch)
{
    struct range_summing *state = self;
    struct gt_totals *totals = totals_of(self);
    const struct gt_scope *scope = launch ? launch->scope : NULL;
    uint64_t duration = work->end - work->start, innermost = duration;
    if (!gt_is(work->trait, GT_KERNELS))
        return;
    state->kernels++;
    if (!scope)
        gt_totals_add(totals, gt_totals_of(totals, work->trait->by_name), duration, &innermost, 1);
    for (; scope; scope = scope->outer) {
        struct gt_total_key key = {work->trait->by_name, gt_scope_name(scope)};
        size_t size = (key.range->id + 1) * sizeof(uint64_t);
        struct gt_total *row = gt_totals_find(totals, key);
        if (!row ||
            (size > state->last_kernel.size && !gt_bytes_cover(&state->last_kernel, size))) {
            totals->failed = true;
            return;
        }
        uint64_t *last = &GT_ITEMS(&state->last_kernel, uint64_t)[key.range->id];
        if (*last != state->kernels)
            gt_totals_queue(totals, row, duration);
        *last = state->kernels;
        row->sums[GT_SUM_INNERMOST_TIME] += row->time.narrowed ? 0 : innermost;
        innermost = 0;
    }
}

static void forget_kernels(void *self)
{
    gt_bytes_free(&((struct range_summing *)self)->last_kernel);
}

bool gt_sum_range_kernels(struct gt_job *job, struct gt_totals *totals)
{
    /* Without their copies, copy calls would be kept waiting for them. */
    struct range_summing state = {{{GT_WORK | GT_CALLS | GT_RANGES, .work = add_to_ranges,
                                    .process_done = forget_kernels, .size = sizeof(state)},
                                   totals}};
    return gt_sum_by_replay(job, &state.summing);
}

static void add_launch(void *self, const struct gt_event *work, const struct gt_launch *launch)
{
    if (!launch)
        return;
    uint64_t sums[] = {launch->end - launch->start, gt_after(work->start, launch->end),
                       work->start > launch->end};
    gt_totals_add(totals_of(self), gt_totals_of(totals_of(self), work->trait->by_name),
                  work->end - work->start, sums, GT_COUNT(sums));
}

bool gt_sum_launches(struct gt_job *job, struct gt_totals *totals)
{
    return sum_statelessly(job, (struct gt_observer){GT_WORK | GT_CALLS, .work = add_launch},
                           totals);
}

static void add_graph(void *self, uint32_t graph, struct gt_projection gpu, uint64_t call_time)
{
    struct gt_total_key key = {.tag = graph ? (uint64_t)graph << 32 : (uint32_t)gpu.operations};
    uint64_t sums[] = {call_time, gpu.operations};
    gt_totals_add(totals_of(self), gt_totals_find(totals_of(self), key),
                  gpu.time.last - gpu.time.first, sums, GT_COUNT(sums));
}

static void add_graph_launch(void *self, const struct gt_launch *launch)
{
    if (launch->gpu.operations && (launch->graph || launch->call->flags & GT_LAUNCHES_GRAPH))
        add_graph(self, launch->graph, launch->gpu, launch->end - launch->start);
}

static void add_lone_graph(void *self, const struct gt_event *work, const struct gt_launch *launch)
{
    if (!launch && work->trait->class == GT_GRAPH)
        add_graph(self, work->trait->graph, (struct gt_projection){{work->start, work->end}, 1}, 0);
}

bool gt_sum_graphs(struct gt_job *job, struct gt_totals *totals)
{
    struct gt_observer observer = {GT_WORK | GT_CALLS, .work = add_lone_graph,
                                   .launch_done = add_graph_launch};
    return sum_statelessly(job, observer, totals);
}
