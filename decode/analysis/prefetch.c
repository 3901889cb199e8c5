#include "decode/analysis/prefetch.h"

#include <stdlib.h>

/* A load takes chunks until it has this many records, so that it outweighs handing it over. */
enum {
    RECORDS_PER_LOAD = 1 << 15,
    RECORDS_PER_SPARSE_LOAD = 1 << 19, /* where few of them are of the classes wanted */
};

static bool wins_tie(const struct gt_event *a, const struct gt_event *b)
{
    int order = gt_order(a->trait->class, b->trait->class);
    order = order ? order : gt_order(b->end, a->end);
    order = order ? order : gt_order(a->id, b->id);
    order = order ? order : gt_trait_compare(a->trait, b->trait);
    return order ? order < 0 : a->amount < b->amount;
}

static inline bool precedes(const struct gt_event *a, const struct gt_event *b)
{
    return GT_UNLIKELY(a->start == b->start) ? wins_tie(a, b) : a->start < b->start;
}

bool gt_event_precedes(const struct gt_event *a, const struct gt_event *b)
{
    return precedes(a, b);
}

/* Moves only the events that are out of place, which are usually few. */
static void merge_halves(struct gt_event *first, struct gt_event *middle, struct gt_event *end,
                         struct gt_event *scratch)
{
    struct gt_event *out = middle;
    while (out > first && precedes(middle, out - 1))
        out--;
    if (out == middle)
        return;
    const struct gt_event *left = scratch, *left_end = scratch + (middle - out), *right = middle;
    memcpy(scratch, out, (size_t)(middle - out) * sizeof(*out));
    while (left < left_end)
        *out++ = right < end && precedes(right, left) ? *right++ : *left++;
}

static bool sort(struct gt_bytes *memory, struct gt_event *events, size_t count)
{
    gt_bytes_clear(memory);
    struct gt_event *scratch = gt_bytes_reserve(memory, count * sizeof(*events));
    for (size_t width = 1; scratch && width < count; width *= 2)
        for (size_t at = 0; at + width < count; at += 2 * width)
            merge_halves(events + at, events + at + width, events + GT_MIN(at + 2 * width, count),
                         scratch);
    return scratch;
}

static void push(struct gt_run **list, struct gt_run *run)
{
    run->link = *list;
    *list = run;
}

static void free_runs(struct gt_run **list)
{
    for (struct gt_run *run; (run = gt_run_pop(list)); free(run))
        gt_bytes_free(&run->memory);
}

/* Reuses memory of about the right size, as fresh pages cost more than filling them. */
static struct gt_run *new_run(struct gt_prefetch *prefetch, size_t size)
{
    pthread_mutex_lock(&prefetch->spare_lock);
    struct gt_run **at = &prefetch->spare;
    while (*at && ((*at)->memory.capacity <= size || (*at)->memory.capacity / 4 > size))
        at = &(*at)->link;
    bool fits = *at;
    struct gt_run *run = gt_run_pop(fits ? at : &prefetch->spare);
    pthread_mutex_unlock(&prefetch->spare_lock);
    if (run && !fits)
        gt_bytes_free(&run->memory);
    return run ? run : calloc(1, sizeof(*run));
}

static size_t fill(const struct gt_prefetch *prefetch, struct gt_columns columns,
                   struct gt_event *events, struct gt_bytes *untimed, bool *sorted)
{
    const struct gt_trace *trace = &prefetch->process->trace;
    struct gt_time_range needed = prefetch->needed;
    struct gt_time_range sane =
        trace->wrong_clock ? trace->index.time : (struct gt_time_range){1, UINT64_MAX};
    uint64_t missing_end = GT_ONLY(columns.class) & GT_RANGES ? GT_STILL_OPEN : 0, previous = 0;
    bool may_be_instant = columns.class == GT_ALLOCATION || columns.class == GT_UNIFIED;
    size_t count = 0;
    for (size_t row = 0; row < columns.count; row++) {
        uint64_t start = columns.starts[row], end = columns.ends[row];
        if (GT_UNLIKELY(!end))
            end = may_be_instant ? start : missing_end;
        events[count] = (struct gt_event){start, end, columns.traits[row], columns.ids[row],
                                          columns.amounts[row]};
        if (GT_UNLIKELY(start < sane.first || start > sane.last || end < start)) {
            gt_bytes_put(untimed, &events[count], sizeof(*events));
        } else if (start <= needed.last && end >= needed.first) {
            *sorted &= previous < start;
            previous = start;
            count++;
        }
    }
    return count;
}

static bool add_run(void *context, const struct gt_columns *columns)
{
    struct gt_prefetcher *worker = context;
    struct gt_load *load = worker->load;
    size_t size = columns->count * sizeof(struct gt_event);
    struct gt_run *run = new_run(worker->prefetch, size);
    if (!run)
        return false;
    struct gt_event *events = gt_bytes_reserve(&run->memory, size);
    bool sorted = true;
    size_t count = events ? fill(worker->prefetch, *columns, events, &load->untimed, &sorted) : 0;
    bool fine =
        events && (sorted || sort(&worker->scratch, events, count)) && !load->untimed.failed;
    if (!fine || !count) {
        gt_prefetch_retire(worker->prefetch, run);
        return fine;
    }
    run->next = events;
    run->end = events + count;
    run->delay = GT_ONLY(columns->class) & GT_WORK ? GT_CLOCK_SLACK : 0;
    run->rounding = run->delay ? GT_WORK_ROUNDING : 0;
    run->due = gt_run_due(run);
    push(&load->runs, run);
    return true;
}

static void make_load(void *context, size_t number, unsigned worker_number)
{
    struct gt_prefetch *prefetch = context;
    struct gt_prefetcher *worker = &prefetch->workers[worker_number];
    const struct gt_planned_chunk *plan = GT_ITEMS(&prefetch->plan, struct gt_planned_chunk);
    const size_t *bounds = &GT_ITEMS(&prefetch->bounds, size_t)[number];
    struct gt_load *load = worker->load = &prefetch->loads[number % GT_COUNT(prefetch->loads)];
    gt_bytes_clear(&load->untimed);
    load->horizon = number + 1 < prefetch->pipeline.count ? plan[bounds[1]].due : UINT64_MAX;
    for (size_t i = bounds[0]; i < bounds[1] && !load->failed; i++)
        load->failed = !gt_load_chunk(&worker->loader, prefetch->process, plan[i].place);
}

/* Returns the number of loads. */
static size_t divide_plan(struct gt_prefetch *prefetch)
{
    const struct gt_planned_chunk *plan = GT_ITEMS(&prefetch->plan, struct gt_planned_chunk);
    size_t count = GT_ITEM_COUNT(&prefetch->plan, struct gt_planned_chunk), records = 0;
    bool is_dense = prefetch->classes & (GT_WORK | GT_CALLS | GT_RANGES);
    size_t enough = is_dense ? RECORDS_PER_LOAD : RECORDS_PER_SPARSE_LOAD;
    for (size_t i = 0; i < count; records += plan[i++].place->records) {
        if (!i || records >= enough || plan[i].place->segment != plan[i - 1].place->segment) {
            gt_bytes_put(&prefetch->bounds, &i, sizeof(i));
            records = 0;
        }
    }
    gt_bytes_put(&prefetch->bounds, &count, sizeof(count));
    return prefetch->bounds.failed ? 0 : GT_ITEM_COUNT(&prefetch->bounds, size_t) - 1;
}

bool gt_prefetch_start(struct gt_prefetch *prefetch, unsigned cores)
{
    pthread_mutex_init(&prefetch->spare_lock, NULL);
    for (size_t i = 0; i < GT_MAX_LOADERS; i++)
        prefetch->workers[i] = (struct gt_prefetcher){
            prefetch,
            {prefetch->job, prefetch->classes, true, add_run, &prefetch->workers[i], true}};
    prefetch->pipeline = (struct gt_pipeline){make_load, prefetch, divide_plan(prefetch)};
    gt_pipeline_start(&prefetch->pipeline, GT_MIN(cores, (unsigned)GT_MAX_LOADERS));
    return !prefetch->plan.failed && !prefetch->bounds.failed;
}

struct gt_load *gt_prefetch_next(struct gt_prefetch *prefetch)
{
    if (prefetch->pipeline.taken == prefetch->pipeline.count)
        return NULL;
    return &prefetch->loads[gt_pipeline_take(&prefetch->pipeline) % GT_COUNT(prefetch->loads)];
}

void gt_prefetch_retire(struct gt_prefetch *prefetch, struct gt_run *run)
{
    pthread_mutex_lock(&prefetch->spare_lock);
    push(&prefetch->spare, run);
    pthread_mutex_unlock(&prefetch->spare_lock);
}

void gt_prefetch_free(struct gt_prefetch *prefetch)
{
    gt_pipeline_stop(&prefetch->pipeline);
    for (size_t i = 0; i < GT_COUNT(prefetch->loads); i++) {
        free_runs(&prefetch->loads[i].runs);
        gt_bytes_free(&prefetch->loads[i].untimed);
    }
    for (size_t i = 0; i < GT_MAX_LOADERS; i++) {
        gt_loader_free(&prefetch->workers[i].loader);
        gt_bytes_free(&prefetch->workers[i].scratch);
    }
    free_runs(&prefetch->spare);
    pthread_mutex_destroy(&prefetch->spare_lock);
    gt_bytes_free(&prefetch->plan);
    gt_bytes_free(&prefetch->bounds);
}
