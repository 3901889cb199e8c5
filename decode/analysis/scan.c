#include "decode/analysis/scan.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "decode/analysis/loader.h"
#include "decode/analysis/variety.h"
#include "decode/parallel.h"

enum {
    BATCH = 64, /* rows whose buckets are fetched together, to hide the cache misses */
    /* Neighbouring chunks go to one thread, which then reads their definitions once. */
    MAX_TASK_CHUNKS = 8,
};

struct task {
    const struct gt_process *process;
    struct gt_place *first;
    size_t count;
};

struct scan {
    struct gt_job *job;
    unsigned classes;
    unsigned by_shape;
    struct gt_bytes tasks;
    atomic_size_t next_task;
};

struct worker {
    alignas(64) struct scan *scan;
    struct gt_totals totals;
};

struct sample {
    size_t offset; /* of its row, which may move */
    uint64_t duration;
};

static bool add_columns(void *context, const struct gt_columns *columns)
{
    struct worker *worker = context;
    struct gt_totals *totals = &worker->totals;
    const struct gt_filter *filter = &worker->scan->job->query->filter;
    struct gt_time_range window =
        filter->has_window ? filter->window : (struct gt_time_range){0, UINT64_MAX};
    struct gt_columns in = *columns;
    bool by_shape = GT_ONLY(in.class) & worker->scan->by_shape,
         has_bytes = GT_ONLY(in.class) & GT_COPIES;
    for (size_t row = 0; row < in.count && !totals->failed;) {
        struct sample batch[BATCH], *last = batch;
        for (size_t stop = GT_MIN(row + BATCH, in.count); row < stop; row++) {
            const struct gt_trait *trait = in.traits[row];
            uint64_t start = in.starts[row], end = in.ends[row];
            if (!(trait->flags & GT_PASSES) || !gt_times_are_believable(start, end) ||
                start > window.last || end < window.first)
                continue;
            struct gt_total *total =
                gt_totals_of(totals, by_shape ? trait->by_shape : trait->by_name);
            if (!total)
                return false;
            gt_distribution_expect(&total->time, end - start);
            if (has_bytes && !total->time.narrowed)
                total->sums[0] += in.amounts[row];
            *last++ = (struct sample){(size_t)((uint8_t *)total - totals->rows.data), end - start};
        }
        uint8_t *rows = totals->rows.data;
        for (const struct sample *sample = batch; sample < last; sample++)
            gt_totals_add(totals, (void *)(rows + sample->offset), sample->duration, NULL, 0);
    }
    return !totals->failed;
}

static void work(void *workers, unsigned number)
{
    struct worker *worker = (struct worker *)workers + number;
    struct scan *scan = worker->scan;
    struct gt_loader loader = {scan->job, scan->classes, false, add_columns, worker, true};
    size_t count = GT_ITEM_COUNT(&scan->tasks, struct task);
    for (size_t at;
         !worker->totals.failed && (at = atomic_fetch_add(&scan->next_task, 1)) < count;) {
        struct task task = GT_ITEMS(&scan->tasks, struct task)[at];
        if (!number && scan->job->progress)
            scan->job->progress((double)at / (double)count);
        for (size_t i = 0; i < task.count && !worker->totals.failed; i++)
            worker->totals.failed = !gt_load_chunk(&loader, task.process, task.first + i);
    }
    gt_loader_free(&loader);
}

static void plan_process(struct scan *scan, const struct gt_process *process)
{
    struct gt_place *places = GT_ITEMS(&process->places, struct gt_place);
    struct task *task = NULL;
    for (size_t i = 0; i < GT_ITEM_COUNT(&process->places, struct gt_place); i++) {
        if (!gt_query_overlaps(scan->job->query, places[i].time.first, places[i].time.last)) {
            task = NULL;
        } else if (task && task->count < MAX_TASK_CHUNKS &&
                   task->first->segment == places[i].segment) {
            task->count++;
        } else {
            task = gt_bytes_extend(&scan->tasks, sizeof(*task));
            if (task)
                *task = (struct task){process, &places[i], 1};
        }
    }
}

void gt_scan(struct gt_job *job, unsigned classes, unsigned by_shape, struct gt_totals *totals)
{
    struct scan scan = {job, classes, by_shape};
    totals->failed |= !gt_limit_variety(job, classes);
    for (size_t i = 0; i < gt_job_size(job); i++)
        plan_process(&scan, gt_job_process(job, i));
    unsigned count = gt_workers_for(GT_ITEM_COUNT(&scan.tasks, struct task));
    gt_totals_begin_pass(totals, count);

    struct worker workers[GT_MAX_WORKERS];
    workers[0] = (struct worker){&scan, *totals};
    for (unsigned i = 1; i < count; i++) {
        workers[i] = (struct worker){&scan};
        gt_totals_fork(totals, &workers[i].totals);
    }
    gt_run_workers(count, work, workers);
    *totals = workers[0].totals;
    for (unsigned i = 1; i < count; i++)
        gt_totals_join(totals, &workers[i].totals);
    totals->failed |= scan.tasks.failed;
    gt_bytes_free(&scan.tasks);
}
