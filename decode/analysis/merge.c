#include "decode/analysis/merge.h"

#include <stdlib.h>

/* Records read before a window, to find the launches of its work. Launch queues are far shorter. */
enum {
    LOOK_BACK_RECORDS = 1 << 15
};

static inline bool run_precedes(const struct gt_run *a, const struct gt_run *b)
{
    if (a->due != b->due)
        return a->due < b->due;
    return a->delay != b->delay ? a->delay < b->delay : gt_event_precedes(a->next, b->next);
}

static inline void swap_runs(struct gt_run **a, struct gt_run **b)
{
    struct gt_run *held = *a;
    *a = *b;
    *b = held;
}

static inline void sift_down(struct gt_run **runs, size_t count)
{
    for (size_t at = 0, child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && run_precedes(runs[child + 1], runs[child]);
        if (!run_precedes(runs[child], runs[at]))
            break;
        swap_runs(&runs[at], &runs[child]);
    }
}

static int compare_planned(const void *left, const void *right)
{
    const struct gt_planned_chunk *a = left, *b = right;
    return a->due != b->due ? gt_order(a->due, b->due)
                            : gt_order(a->place->offset, b->place->offset);
}

static void sort_plan(struct gt_bytes *plan)
{
    if (plan->size)
        qsort(plan->data, GT_ITEM_COUNT(plan, struct gt_planned_chunk),
              sizeof(struct gt_planned_chunk), compare_planned);
}

/* Chunks that end before this are not needed. */
static uint64_t look_back(struct gt_merge *merge, uint64_t window_start)
{
    struct gt_place *places = GT_ITEMS(&merge->process->places, struct gt_place);
    for (size_t i = 0; i < GT_ITEM_COUNT(&merge->process->places, struct gt_place); i++)
        if (places[i].time.last < window_start)
            gt_bytes_put(&merge->prefetch.plan,
                         &(struct gt_planned_chunk){places[i].time.last, &places[i]},
                         sizeof(struct gt_planned_chunk));
    sort_plan(&merge->prefetch.plan);
    uint64_t earliest = window_start, records = 0;
    for (size_t i = GT_ITEM_COUNT(&merge->prefetch.plan, struct gt_planned_chunk);
         i && records < LOOK_BACK_RECORDS;) {
        struct gt_planned_chunk earlier =
            GT_ITEMS(&merge->prefetch.plan, struct gt_planned_chunk)[--i];
        earliest = earlier.due;
        records += earlier.place->records;
    }
    merge->prefetch.plan.size = 0;
    return earliest;
}

void gt_merge_start(struct gt_merge *merge)
{
    const struct gt_filter *filter = &merge->job->query->filter;
    /* Only an unfinished trace has open ranges that no later record repeats. */
    if (merge->process->trace.finished)
        merge->classes &= ~GT_ONLY(GT_OPEN_RANGE);
    struct gt_time_range needed = {0, filter->has_window ? filter->window.last : UINT64_MAX};
    if (filter->has_window && !merge->from_start && !(merge->classes & GT_ONLY(GT_OPEN_RANGE)))
        needed.first = look_back(merge, filter->window.first);

    struct gt_place *places = GT_ITEMS(&merge->process->places, struct gt_place);
    size_t count = GT_ITEM_COUNT(&merge->process->places, struct gt_place);
    uint64_t earliest = needed.first;
    for (size_t i = 0; i < count; i++) {
        /* A chunk's times do not cover devices, which come first, or ranges that never ended,
         * which come last. */
        struct gt_time_range time = places[i].time;
        bool at_once = !time.first || (!i && merge->classes & GT_ONLY(GT_DEVICE)) ||
                       (i + 2 >= count && merge->classes & GT_RANGES);
        bool overlaps = time.first && time.last >= needed.first &&
                        gt_after(time.first, needed.last) <= GT_CLOCK_SLACK;
        earliest = overlaps ? GT_MIN(earliest, time.first) : earliest;
        if (at_once || overlaps)
            gt_bytes_put(&merge->prefetch.plan,
                         &(struct gt_planned_chunk){at_once ? 0 : time.first, &places[i]},
                         sizeof(struct gt_planned_chunk));
    }
    sort_plan(&merge->prefetch.plan);
    needed.first = earliest;
    needed.last += GT_MIN(GT_CLOCK_SLACK, UINT64_MAX - needed.last);
    merge->prefetch = (struct gt_prefetch){merge->job, merge->process, merge->classes, needed,
                                           merge->prefetch.plan};
    merge->failed = !gt_prefetch_start(&merge->prefetch, merge->cores);
}

static void add_run(struct gt_merge *merge, struct gt_run *run)
{
    size_t at = GT_ITEM_COUNT(&merge->runs, void *);
    gt_bytes_put(&merge->runs, &run, sizeof(void *));
    if (merge->runs.failed) {
        merge->failed = true;
        gt_prefetch_retire(&merge->prefetch, run);
        return;
    }
    struct gt_run **runs = GT_ITEMS(&merge->runs, struct gt_run *);
    for (; at && run_precedes(runs[at], runs[(at - 1) / 2]); at = (at - 1) / 2)
        swap_runs(&runs[at], &runs[(at - 1) / 2]);
}

static void show_progress(const struct gt_merge *merge)
{
    const struct gt_job *job = merge->job;
    const struct gt_pipeline *loads = &merge->prefetch.pipeline;
    if (job->progress && merge->progress_end)
        job->progress(((double)(merge->process - gt_job_process(job, 0)) +
                       (double)(loads->taken - 1) / (double)loads->count) /
                      (double)merge->progress_end);
}

static bool load_next(struct gt_merge *merge)
{
    struct gt_load *load = merge->failed ? NULL : gt_prefetch_next(&merge->prefetch);
    if (!load)
        return false;
    show_progress(merge);
    merge->failed = load->failed;
    for (struct gt_run *run; (run = gt_run_pop(&load->runs));)
        add_run(merge, run);
    for (size_t i = 0; i < GT_ITEM_COUNT(&load->untimed, struct gt_event); i++)
        merge->untimed(merge->context, &GT_ITEMS(&load->untimed, struct gt_event)[i]);
    merge->horizon = load->horizon;
    return true;
}

static void put_back(struct gt_merge *merge, struct gt_run *run)
{
    struct gt_run **runs = GT_ITEMS(&merge->runs, struct gt_run *);
    if (GT_UNLIKELY(run->next == run->end)) {
        merge->runs.size -= sizeof(void *);
        runs[0] = runs[GT_ITEM_COUNT(&merge->runs, void *)];
        gt_prefetch_retire(&merge->prefetch, run);
    } else {
        run->due = gt_run_due(run);
    }
    sift_down(runs, GT_ITEM_COUNT(&merge->runs, void *));
}

bool gt_merge_switch(struct gt_merge *merge)
{
    if (merge->playing)
        put_back(merge, merge->playing);
    merge->playing = NULL;
    while (GT_UNLIKELY(!merge->runs.size ||
                       GT_ITEMS(&merge->runs, struct gt_run *)[0]->due >= merge->horizon))
        if (!load_next(merge))
            break;
    if (GT_UNLIKELY(!merge->runs.size || merge->failed))
        return false;
    struct gt_run **runs = GT_ITEMS(&merge->runs, struct gt_run *);
    merge->playing = runs[0];
    merge->clear_until = merge->horizon;
    for (size_t child = 1; child <= 2 && child < GT_ITEM_COUNT(&merge->runs, void *); child++)
        merge->clear_until = GT_MIN(merge->clear_until, runs[child]->due);
    return true;
}

void gt_merge_free(struct gt_merge *merge)
{
    for (size_t i = 0; i < GT_ITEM_COUNT(&merge->runs, void *); i++)
        gt_prefetch_retire(&merge->prefetch, GT_ITEMS(&merge->runs, struct gt_run *)[i]);
    gt_prefetch_free(&merge->prefetch);
    gt_bytes_free(&merge->runs);
}
