#include "decode/analysis/prefetch.h"

#include <stdlib.h>

bool gt_wins_tie(const struct gt_event *a, const struct gt_event *b)
{
    int order = gt_order(a->trait->class, b->trait->class);
    order = order ? order : gt_order(b->end, a->end);
    order = order ? order : gt_order(a->id, b->id);
    order = order ? order : gt_trait_compare(a->trait, b->trait);
    return order ? order < 0 : a->amount < b->amount;
}

static inline bool precedes(const struct gt_event *a, const struct gt_event *b)
{
    return GT_UNLIKELY(a->start == b->start) ? gt_wins_tie(a, b) : a->start < b->start;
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

static bool sort(struct gt_prefetch *prefetch, struct gt_event *events, size_t count)
{
    gt_bytes_clear(&prefetch->scratch);
    struct gt_event *scratch = gt_bytes_reserve(&prefetch->scratch, count * sizeof(*events));
    for (size_t width = 1; scratch && width < count; width *= 2)
        for (size_t at = 0; at + width < count; at += 2 * width)
            merge_halves(events + at, events + at + width, events + GT_MIN(at + 2 * width, count),
                         scratch);
    return scratch;
}

static struct gt_run *pop(struct gt_run **list)
{
    struct gt_run *run = *list;
    if (run)
        *list = run->link;
    return run;
}

static void push(struct gt_run **list, struct gt_run *run)
{
    run->link = *list;
    *list = run;
}

static void free_runs(struct gt_run **list)
{
    for (struct gt_run *run; (run = pop(list)); free(run))
        gt_bytes_free(&run->memory);
}

/* Reuses memory of about the right size, as fresh pages cost more than filling them. */
static struct gt_run *new_run(struct gt_prefetch *prefetch, size_t size)
{
    for (struct gt_run **at = &prefetch->spare; *at; at = &(*at)->link)
        if ((*at)->memory.capacity > size && (*at)->memory.capacity / 4 <= size)
            return pop(at);
    return calloc(1, sizeof(struct gt_run));
}

static size_t fill(struct gt_prefetch *prefetch, struct gt_columns columns, struct gt_event *events,
                   bool *sorted)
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
            gt_bytes_put(&prefetch->untimed, &events[count], sizeof(*events));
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
    struct gt_prefetch *prefetch = context;
    size_t size = columns->count * sizeof(struct gt_event);
    struct gt_run *run = new_run(prefetch, size);
    if (!run)
        return false;
    struct gt_event *events = gt_bytes_reserve(&run->memory, size);
    bool sorted = true;
    size_t count = events ? fill(prefetch, *columns, events, &sorted) : 0;
    bool fine = events && (sorted || sort(prefetch, events, count)) && !prefetch->untimed.failed;
    if (fine && count) {
        run->next = events;
        run->end = events + count;
        run->delay = GT_ONLY(columns->class) & GT_WORK ? GT_CLOCK_SLACK : 0;
        run->due = events->start + run->delay;
    }
    push(fine && count ? &prefetch->ready : &prefetch->spare, run);
    return fine;
}

static void load(struct gt_prefetch *prefetch)
{
    gt_bytes_clear(&prefetch->untimed);
    prefetch->fine = gt_load_chunk(&prefetch->loader, prefetch->process, prefetch->place);
    free_runs(&prefetch->spare);
}

static void *serve(void *argument)
{
    struct gt_prefetch *prefetch = argument;
    while (gt_wait_until(&prefetch->go, GT_NEVER) && prefetch->place) {
        load(prefetch);
        sem_post(&prefetch->done);
    }
    return NULL;
}

void gt_prefetch_start(struct gt_prefetch *prefetch, struct gt_job *job,
                       const struct gt_process *process, unsigned classes,
                       struct gt_time_range needed)
{
    prefetch->process = process;
    prefetch->needed = needed;
    prefetch->loader = (struct gt_loader){job, classes, true, add_run, prefetch, true};
    sem_init(&prefetch->go, 0, 0);
    sem_init(&prefetch->done, 0, 0);
    prefetch->has_thread = !pthread_create(&prefetch->thread, NULL, serve, prefetch);
}

void gt_prefetch_ask(struct gt_prefetch *prefetch, struct gt_place *place)
{
    prefetch->place = place;
    prefetch->spare = prefetch->retired;
    prefetch->retired = NULL;
    prefetch->asked = true;
    sem_post(&prefetch->go);
}

bool gt_prefetch_wait(struct gt_prefetch *prefetch)
{
    if (prefetch->has_thread)
        gt_wait_until(&prefetch->done, GT_NEVER);
    else
        load(prefetch);
    prefetch->asked = false;
    return prefetch->fine;
}

struct gt_run *gt_prefetch_take(struct gt_prefetch *prefetch)
{
    return pop(&prefetch->ready);
}

void gt_prefetch_retire(struct gt_prefetch *prefetch, struct gt_run *run)
{
    push(&prefetch->retired, run);
}

void gt_prefetch_free(struct gt_prefetch *prefetch)
{
    if (prefetch->asked)
        gt_prefetch_wait(prefetch);
    prefetch->place = NULL;
    sem_post(&prefetch->go);
    if (prefetch->has_thread)
        pthread_join(prefetch->thread, NULL);
    sem_destroy(&prefetch->go);
    sem_destroy(&prefetch->done);
    free_runs(&prefetch->ready);
    free_runs(&prefetch->retired);
    gt_loader_free(&prefetch->loader);
    gt_bytes_free(&prefetch->untimed);
    gt_bytes_free(&prefetch->scratch);
}
