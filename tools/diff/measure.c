#include "tools/diff/measure.h"

#include <stdlib.h>

#include "decode/analysis/memory.h"
#include "decode/analysis/timeline.h"
#include "tools/cli.h"
#include "tools/diff/statistics.h"
#include "writer/base/units.h"

/* Shorter gaps count as idle time, but say nothing of where the host was. */
#define TELLING_GAP (20 * GT_MICROSECOND)

enum {
    DURATION_BITS = 7,
    UNSAMPLED_CALLS = 1024,
    SAMPLING_BITS = 5,
};

struct device {
    struct gt_union busy;
    const struct gt_label *name;
    enum gt_part last_part;
};

struct call_time {
    const struct gt_trait *trait;
    uint64_t time[GT_PARTS];
};

/* A kernel's launches between the steps of one process. */
struct interlude {
    uint64_t calls, gaps, calls_after_steps;
    const struct gt_marked_step *last_follows;
};

struct interludes {
    struct gt_keyed kernels; /* struct interlude, by process and name */
    bool recur;
    bool join_steps; /* false while they are being counted */
};

struct meter {
    struct gt_observer observer;
    struct gt_measures *measures;
    struct gt_outline *outlines;
    struct interludes *interludes;
    struct gt_keyed devices;
    struct gt_bytes call_times; /* by trait */
    size_t last_step;
    int64_t budget;
    bool has_allocations;
};

static inline void *item_at(struct gt_bytes *items, size_t index, size_t size)
{
    if (GT_UNLIKELY((index + 1) * size > items->size))
        gt_check_memory(gt_bytes_cover(items, (index + 1) * size));
    return items->data + index * size;
}

/* By time alone, as frameworks launch a step's work from several threads. NULL outside any. */
static inline struct gt_marked_step *step_at(struct meter *meter, const struct gt_outline *outline,
                                             uint64_t time)
{
    struct gt_marked_step *steps = GT_ITEMS(&outline->steps, struct gt_marked_step);
    size_t low = 0, high = GT_ITEM_COUNT(&outline->steps, struct gt_marked_step);
    if (!high)
        return NULL;
    if (steps[meter->last_step].time.first <= time && time < steps[meter->last_step].time.last)
        return &steps[meter->last_step];
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(steps[middle].time.first <= time ? &low : &high) = middle;
    }
    meter->last_step = low;
    return steps[low].time.first <= time && time <= steps[low].time.last ? &steps[low] : NULL;
}

/* For a kernel outside steps, just after step_at: the step before, if the kernel recurs between
 * steps. After the last step, only as many calls as follow the others belong to the loop. */
static struct gt_marked_step *step_before(struct meter *meter, const struct gt_outline *outline,
                                          const struct gt_event *work, uint64_t launched)
{
    size_t count = GT_ITEM_COUNT(&outline->steps, struct gt_marked_step);
    if (!count)
        return NULL;
    struct gt_marked_step *step =
        &GT_ITEMS(&outline->steps, struct gt_marked_step)[meter->last_step];
    if (launched < step->time.first)
        return NULL;
    struct interludes *all = meter->interludes;
    uint64_t key = (uint64_t)meter->observer.process << 32 | work->trait->by_name->id;
    struct interlude *kernel = gt_keyed_item(&all->kernels, key, sizeof(*kernel));
    gt_check_memory(kernel);
    bool is_last = meter->last_step + 1 == count;
    if (!all->join_steps && !is_last) {
        kernel->calls++;
        kernel->gaps += kernel->last_follows != step;
        kernel->last_follows = step;
        all->recur |= kernel->gaps > 1;
    }
    if (!all->join_steps || kernel->gaps < 2)
        return NULL;
    return !is_last || kernel->calls_after_steps++ < kernel->calls / kernel->gaps ? step : NULL;
}

static void credit(struct gt_measures *measures, struct gt_source_sums source, enum gt_part part,
                   uint64_t amount)
{
    uint64_t key = (uint64_t)(source.range ? source.range->id + 1 : 0) << 32 |
                   (source.subject ? source.subject->id + 1 : 0) << 4 | source.metric;
    struct gt_source_sums *sums = gt_keyed_item(&measures->sources, key, sizeof(*sums));
    gt_check_memory(sums);
    if (!sums->metric)
        *sums = source;
    sums->amounts[part] += amount;
}

static void count(struct meter *meter, enum gt_metric metric, struct gt_marked_step *step,
                  const struct gt_event *event, const struct gt_trait *range)
{
    meter->measures->amounts[metric][!!step]++;
    if (step)
        step->counts[metric - GT_LAUNCH_COUNT]++;
    if (metric != GT_LAUNCH_COUNT)
        credit(meter->measures, (struct gt_source_sums){metric, event->trait->by_name, range},
               !!step, 1);
}

static void see_call(void *self, const struct gt_call *call)
{
    struct meter *meter = self;
    const struct gt_outline *outline = &meter->outlines[meter->observer.process];
    const struct gt_event *event = call->event;
    if (call->nested || event->start < outline->begin)
        return;
    struct gt_marked_step *step = step_at(meter, outline, event->start);
    struct call_time *sums = item_at(&meter->call_times, event->trait->id, sizeof(*sums));
    sums->trait = event->trait;
    sums->time[!!step] += event->end - event->start;
    if (event->trait->flags & (GT_SYNCS | GT_ALLOCATES))
        count(meter, event->trait->flags & GT_SYNCS ? GT_SYNC_COUNT : GT_ALLOCATION_COUNT, step,
              event, gt_scope_name(call->scope));
}

static struct device *device_of(struct meter *meter, const struct gt_trait *trait)
{
    struct device *device = gt_keyed_item(&meter->devices, trait->device, sizeof(*device));
    gt_check_memory(device);
    return device;
}

static void occupy(struct meter *meter, const struct gt_event *work, const struct gt_launch *launch,
                   enum gt_part part)
{
    struct gt_measures *measures = meter->measures;
    struct device *device = device_of(meter, work->trait);
    bool follows = device->busy.end && device->last_part == part;
    uint64_t gap = follows ? gt_after(work->start, device->busy.end) : 0;
    device->last_part = part;
    measures->amounts[GT_IDLE_TIME][part] += gap;
    measures->amounts[GT_BUSY_TIME][part] +=
        gt_union_add(&device->busy, (struct gt_time_range){work->start, work->end});
    const struct gt_trait *range =
        launch && gap >= TELLING_GAP ? gt_range_to_blame(launch, work->start - gap) : NULL;
    if (range)
        credit(measures, (struct gt_source_sums){GT_IDLE_TIME, NULL, range}, part, gap);
}

static inline uint64_t rounded(uint64_t duration)
{
    int dropped = 64 - __builtin_clzll(duration | 1) - DURATION_BITS;
    return dropped > 0 ? (duration >> dropped << 1 | 1) << (dropped - 1) : duration;
}

static void add_kernel(struct meter *meter, const struct gt_event *work,
                       const struct gt_trait *range, enum gt_part part)
{
    const struct gt_trait *trait = work->trait->by_shape;
    uint64_t duration = work->end - work->start;
    struct gt_launch_sums *sums = item_at(&meter->measures->launches, trait->id, sizeof(*sums));
    sums->trait = trait;
    sums->communicates = work->trait->flags & GT_COMMUNICATES;
    sums->calls[part]++;
    sums->time[part] += duration;
    /* A weighted majority vote, which needs no memory per range. */
    sums->range_lead += range == sums->range ? (int64_t)duration : -(int64_t)duration;
    if (sums->range_lead < 0) {
        sums->range = range;
        sums->range_lead = -sums->range_lead;
    }
    /* Scattered, so that the sample does not fall in step with the program's loop. */
    uint64_t call = sums->calls[part], weight = call > UNSAMPLED_CALLS ? 1 << SAMPLING_BITS : 1;
    if (weight == 1 || !(call * GT_HASH_MULTIPLIER >> (64 - SAMPLING_BITS)))
        meter->observer.failed |=
            !gt_distribution_count(&sums->durations, rounded(duration), weight, &meter->budget);
}

static void add_copy(struct meter *meter, const struct gt_event *work, const struct gt_trait *range,
                     struct gt_marked_step *step)
{
    struct gt_measures *measures = meter->measures;
    measures->amounts[GT_COPY_TIME][!!step] += work->end - work->start;
    measures->amounts[GT_COPIED_BYTES][!!step] += work->amount;
    if (step)
        step->copied_bytes += work->amount;
    count(meter, GT_COPY_COUNT, step, work, range);
}

static void see_work(void *self, const struct gt_event *work, const struct gt_launch *launch)
{
    struct meter *meter = self;
    const struct gt_outline *outline = &meter->outlines[meter->observer.process];
    uint64_t launched = launch ? launch->start : work->start;
    if (launched < outline->begin)
        return;
    struct gt_marked_step *step = step_at(meter, outline, launched);
    if (!step && gt_is(work->trait, GT_KERNELS))
        step = step_before(meter, outline, work, launched);
    const struct gt_trait *range = launch ? gt_scope_name(launch->scope) : NULL;
    occupy(meter, work, launch, !!step);
    if (work->trait->flags & GT_MOVES_DATA) {
        add_copy(meter, work, range, step);
    } else if (gt_is(work->trait, GT_KERNELS)) {
        add_kernel(meter, work, range, !!step);
        if (step && !meter->last_step && !(work->trait->flags & GT_COMMUNICATES))
            meter->measures->first_step_time += work->end - work->start;
        count(meter, GT_LAUNCH_COUNT, step, work, range);
    }
}

static void see_other(void *self, const struct gt_event *event)
{
    struct meter *meter = self;
    meter->has_allocations |= event->trait->class == GT_ALLOCATION;
    if (event->trait->class == GT_DEVICE)
        device_of(meter, event->trait)->name = event->trait->name;
}

static uint64_t step_amount(const struct gt_marked_step *step, enum gt_metric metric)
{
    if (metric == GT_STEP_TIME)
        return step->time.last - step->time.first;
    return metric == GT_COPIED_BYTES ? step->copied_bytes : step->counts[metric - GT_LAUNCH_COUNT];
}

/* The lower median, so that of two steps a first one with one-off work does not count. */
static uint64_t typical_amount(const struct gt_outline *outline, enum gt_metric metric)
{
    size_t count = GT_ITEM_COUNT(&outline->steps, struct gt_marked_step);
    struct gt_heap heap = {0};
    double *amounts = gt_heap_zeroed(&heap, count, sizeof(*amounts));
    for (size_t i = 0; i < count; i++)
        amounts[i] =
            (double)step_amount(&GT_ITEMS(&outline->steps, struct gt_marked_step)[i], metric);
    double typical = gt_median_nearest(amounts, count, 0);
    gt_heap_free(&heap);
    return (uint64_t)typical;
}

static void close_process(void *self)
{
    struct meter *meter = self;
    struct gt_measures *measures = meter->measures;
    const struct gt_outline *outline = &meter->outlines[meter->observer.process];
    const struct device *devices = GT_ITEMS(&meter->devices.items, struct device);
    size_t gpus_before = measures->gpus.size;
    for (size_t i = 0; i < GT_ITEM_COUNT(&meter->devices.items, struct device); i++)
        if (devices[i].busy.end)
            gt_bytes_put(&measures->gpus, &devices[i].name, sizeof(void *));
    meter->observer.failed |= measures->gpus.failed;
    gt_keyed_free(&meter->devices);
    meter->last_step = 0;
    measures->has_steps |= outline->has_steps;
    measures->has_warm_up_range |= outline->has_warm_up_range;
    if (!outline->steps.size || measures->gpus.size == gpus_before)
        return;
    measures->ranks++;
    measures->steps += GT_ITEM_COUNT(&outline->steps, struct gt_marked_step);
    for (enum gt_metric metric = GT_LAUNCH_COUNT; metric <= GT_COPIED_BYTES; metric++)
        measures->typical[metric] += typical_amount(outline, metric);
    measures->typical[GT_STEP_TIME] =
        GT_MAX(measures->typical[GT_STEP_TIME], typical_amount(outline, GT_STEP_TIME));
}

static void add_call_times(struct meter *meter)
{
    const struct call_time *calls = GT_ITEMS(&meter->call_times, struct call_time);
    for (size_t i = 0; i < GT_ITEM_COUNT(&meter->call_times, struct call_time); i++) {
        for (enum gt_part part = 0; calls[i].trait && part < GT_PARTS; part++) {
            meter->measures->amounts[GT_API_TIME][part] += calls[i].time[part];
            credit(meter->measures, (struct gt_source_sums){GT_API_TIME, calls[i].trait->by_name},
                   part, calls[i].time[part]);
        }
    }
    gt_bytes_free(&meter->call_times);
}

/* Of the fullest GPU. */
static uint64_t peak_memory(struct gt_job *job)
{
    struct gt_memory memory = {0};
    gt_check_memory(gt_find_memory(job, &memory));
    const struct gt_memory_use *uses = GT_ITEMS(&memory.uses, struct gt_memory_use);
    uint64_t peak = 0;
    for (size_t i = 0; i < GT_ITEM_COUNT(&memory.uses, struct gt_memory_use); i++)
        if (!strcmp(uses[i].kind->text, "device") || !strcmp(uses[i].kind->text, "managed"))
            peak = GT_MAX(peak, uses[i].peak_bytes);
    gt_memory_free(&memory);
    return peak;
}

static void replay(struct gt_job *job, struct gt_outline *outlines, struct interludes *interludes,
                   struct gt_measures *measures)
{
    struct meter meter = {
        {GT_WORK | GT_CALLS | GT_RANGES | GT_ONLY(GT_DEVICE) | GT_ONLY(GT_ALLOCATION),
         .work = see_work, .call = see_call, .other = see_other, .untimed = see_other,
         .process_done = close_process},
        measures,
        outlines,
        interludes,
        .budget = INT64_MAX};
    /* Joining work to its launch is the largest cost, and serves only to place it in a range or
     * in the warm-up. */
    bool joins = false;
    for (size_t i = 0; i < gt_job_size(job); i++)
        joins |= outlines[i].has_ranges || outlines[i].begin;
    if (!joins)
        meter.observer.classes &= ~(GT_CALLS | GT_RANGES);
    gt_check_memory(gt_replay_for(job, &meter.observer));
    if (!joins) {
        meter.observer = (struct gt_observer){GT_CALLS, .call = see_call};
        gt_check_memory(gt_replay_for(job, &meter.observer));
    }
    add_call_times(&meter);
    if (meter.has_allocations)
        measures->amounts[GT_PEAK_MEMORY][GT_OUTSIDE_STEPS] = peak_memory(job);
}

/* A step's range may reach the file although its calls and kernels did not. Drops the last steps,
 * up to and with one that has the usual number of launches. */
static void keep_whole_steps(struct gt_outline *outline)
{
    struct gt_marked_step *steps = GT_ITEMS(&outline->steps, struct gt_marked_step);
    size_t count = GT_ITEM_COUNT(&outline->steps, struct gt_marked_step);
    while (count && !step_amount(&steps[count - 1], GT_LAUNCH_COUNT))
        count--;
    outline->steps.size = count * sizeof(*steps);
    uint64_t usual = typical_amount(outline, GT_LAUNCH_COUNT);
    while (count && step_amount(&steps[--count], GT_LAUNCH_COUNT) < usual)
        continue;
    outline->steps.size = count * sizeof(*steps);
}

static bool steps_hold_most(const struct gt_measures *measures)
{
    const struct gt_launch_sums *all = GT_ITEMS(&measures->launches, struct gt_launch_sums);
    uint64_t inside = 0, outside = 0;
    for (size_t i = 0; i < GT_ITEM_COUNT(&measures->launches, struct gt_launch_sums); i++) {
        inside += all[i].time[GT_IN_STEPS];
        outside += all[i].time[GT_OUTSIDE_STEPS];
    }
    return inside >= outside;
}

void gt_measure(struct gt_job *job, const struct gt_warm_up *warm_up, struct gt_measures *measures)
{
    struct gt_heap heap = {0};
    struct gt_outline *outlines = gt_heap_zeroed(&heap, gt_job_size(job), sizeof(*outlines));
    gt_outline_job(job, warm_up, outlines);
    struct interludes interludes = {0};
    replay(job, outlines, &interludes, measures);
    /* A minor range that is only called "step" must not come to hold the whole loop. */
    interludes.join_steps = interludes.recur && (warm_up->names_steps || steps_hold_most(measures));

    bool unfinished = false, lacks_whole_steps = false;
    for (size_t i = 0; i < gt_job_size(job); i++) {
        if (!gt_job_process(job, i)->trace.finished) {
            keep_whole_steps(&outlines[i]);
            unfinished = true;
            lacks_whole_steps |= !outlines[i].steps.size;
        }
        struct gt_marked_step *steps = GT_ITEMS(&outlines[i].steps, struct gt_marked_step);
        for (size_t at = 0; at < GT_ITEM_COUNT(&outlines[i].steps, struct gt_marked_step); at++)
            steps[at] = (struct gt_marked_step){steps[at].time};
    }
    if (interludes.join_steps || (unfinished && !lacks_whole_steps)) {
        gt_measures_free(measures);
        replay(job, outlines, &interludes, measures);
    }
    gt_keyed_free(&interludes.kernels);
    measures->lacks_whole_steps = lacks_whole_steps;
    for (size_t i = 0; i < gt_job_size(job); i++)
        gt_bytes_free(&outlines[i].steps);
    gt_heap_free(&heap);
}

void gt_measures_free(struct gt_measures *measures)
{
    for (size_t i = 0; i < GT_ITEM_COUNT(&measures->launches, struct gt_launch_sums); i++)
        gt_distribution_free(&GT_ITEMS(&measures->launches, struct gt_launch_sums)[i].durations);
    gt_bytes_free(&measures->launches);
    gt_keyed_free(&measures->sources);
    gt_bytes_free(&measures->gpus);
    *measures = (struct gt_measures){0};
}
