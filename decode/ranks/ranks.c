#include "decode/ranks/ranks.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "decode/analysis/keyed.h"
#include "decode/analysis/loader.h"
#include "decode/analysis/variety.h"
#include "decode/parallel.h"
#include "decode/ranks/align.h"

struct pass {
    struct gt_job *job;
    struct gt_rank *ranks;
    const struct gt_clock_fit *fits;
    atomic_size_t next;
    atomic_bool failed;
};

struct gatherer {
    const struct gt_query *query;
    const struct gt_trace *trace;
    const struct gt_clock_fit *fit; /* or NULL */
    struct gt_keyed series;
    struct gt_bytes sums; /* struct gt_kernel_sum, by trait */
};

static bool add_collective(struct gatherer *gatherer, const struct gt_trait *trait,
                           struct gt_collective run)
{
    struct gt_series *series =
        gt_keyed_item(&gatherer->series, trait->by_name->id, sizeof(*series));
    if (!series)
        return false;
    if (!series->kernel || trait->device < series->device) {
        series->kernel = trait->by_name;
        series->device = trait->device;
        series->runs.size = 0;
    }
    if (trait->device == series->device)
        gt_bytes_put(&series->runs, &run, sizeof(run));
    return !series->runs.failed;
}

static bool add_kernel(struct gatherer *gatherer, const struct gt_trait *kernel, uint64_t time)
{
    size_t size = (kernel->id + 1) * sizeof(struct gt_kernel_sum);
    if (size > gatherer->sums.size && !gt_bytes_cover(&gatherer->sums, size))
        return false;
    struct gt_kernel_sum *sum = &GT_ITEMS(&gatherer->sums, struct gt_kernel_sum)[kernel->id];
    *sum = (struct gt_kernel_sum){kernel, sum->count + 1, sum->total + time};
    return true;
}

static bool is_in_window(const struct gatherer *gatherer, uint64_t start, uint64_t end)
{
    const struct gt_clock_fit *fit = gatherer->fit;
    return gt_query_overlaps(gatherer->query, fit ? gt_aligned_time(fit, start) : start,
                             fit ? gt_aligned_time(fit, end) : end);
}

static bool add_columns(void *context, const struct gt_columns *columns)
{
    struct gatherer *gatherer = context;
    const struct gt_trace *trace = gatherer->trace;
    bool fine = true;
    for (size_t row = 0; fine && row < columns->count; row++) {
        const struct gt_trait *trait = columns->traits[row];
        uint64_t start = columns->starts[row], end = columns->ends[row];
        if (!gt_times_are_believable(start, end) ||
            (trace->wrong_clock &&
             (start < trace->index.time.first || end > trace->index.time.last)))
            continue;
        if (trait->flags & GT_COMMUNICATES)
            fine = add_collective(gatherer, trait, (struct gt_collective){start, end});
        else if (trait->flags & GT_PASSES && is_in_window(gatherer, start, end))
            fine = add_kernel(gatherer, trait->by_name, end - start);
    }
    return fine;
}

static int compare_runs(const void *left, const void *right)
{
    const struct gt_collective *a = left, *b = right;
    return a->end != b->end ? gt_order(a->end, b->end) : gt_order(a->start, b->start);
}

static int compare_series(const void *left, const void *right)
{
    const struct gt_series *a = left, *b = right;
    int order = gt_order(b->runs.size, a->runs.size);
    return order ? order : gt_trait_compare(a->kernel, b->kernel);
}

static bool keep(struct gt_rank *rank, struct gatherer *gatherer)
{
    rank->series = gatherer->series.items;
    gatherer->series.items = (struct gt_bytes){0};
    struct gt_series *series = GT_ITEMS(&rank->series, struct gt_series);
    size_t count = GT_ITEM_COUNT(&rank->series, struct gt_series);
    for (size_t i = 0; i < count; i++)
        if (series[i].runs.size)
            qsort(series[i].runs.data, gt_series_size(&series[i]), sizeof(struct gt_collective),
                  compare_runs);
    if (count)
        qsort(series, count, sizeof(*series), compare_series);
    const struct gt_kernel_sum *sums = GT_ITEMS(&gatherer->sums, struct gt_kernel_sum);
    for (size_t i = 0; i < GT_ITEM_COUNT(&gatherer->sums, struct gt_kernel_sum); i++)
        if (sums[i].count)
            gt_bytes_put(&rank->kernels, &sums[i], sizeof(sums[i]));
    return !rank->kernels.failed;
}

static bool gather(const struct pass *pass, size_t index)
{
    struct gt_job *job = pass->job;
    const struct gt_process *process = gt_job_process(job, index);
    struct gt_rank *rank = &pass->ranks[index];
    struct gatherer gatherer = {job->query, &process->trace,
                                pass->fits ? &pass->fits[index] : NULL};
    struct gt_loader loader = {job, GT_KERNELS, false, add_columns, &gatherer};
    struct gt_place *places = GT_ITEMS(&process->places, struct gt_place);
    bool fine = true;
    for (size_t i = 0; fine && i < GT_ITEM_COUNT(&process->places, struct gt_place); i++) {
        fine = gt_load_chunk(&loader, process, &places[i]);
        if (fine && !places[i].damaged)
            places[i].damaged = !gt_clock_steps_read(&rank->clock, &loader.reader->block);
    }
    fine &= keep(rank, &gatherer);
    gt_loader_free(&loader);
    gt_keyed_free(&gatherer.series);
    gt_bytes_free(&gatherer.sums);
    return fine;
}

static void work(void *context, unsigned worker)
{
    struct pass *pass = context;
    for (size_t at; !pass->failed && (at = pass->next++) < gt_job_size(pass->job);)
        if (!gather(pass, at))
            pass->failed = true;
}

bool gt_ranks_load(struct gt_ranks *ranks, struct gt_job *job, const struct gt_clock_fit *fits)
{
    *ranks = (struct gt_ranks){job, calloc(gt_job_size(job), sizeof(struct gt_rank))};
    if (!ranks->each || !gt_limit_variety(job, GT_KERNELS))
        return false;
    struct pass pass = {job, ranks->each, fits};
    gt_run_workers(gt_workers_for(gt_job_size(job)), work, &pass);
    return !pass.failed;
}

void gt_ranks_free(struct gt_ranks *ranks)
{
    for (size_t i = 0; ranks->each && i < gt_job_size(ranks->job); i++) {
        struct gt_rank *rank = &ranks->each[i];
        for (size_t j = 0; j < GT_ITEM_COUNT(&rank->series, struct gt_series); j++)
            gt_bytes_free(&GT_ITEMS(&rank->series, struct gt_series)[j].runs);
        gt_bytes_free(&rank->series);
        gt_bytes_free(&rank->kernels);
    }
    free(ranks->each);
}

size_t gt_rank_collectives(const struct gt_rank *rank)
{
    size_t count = 0;
    for (size_t i = 0; i < GT_ITEM_COUNT(&rank->series, struct gt_series); i++)
        count += gt_series_size(&GT_ITEMS(&rank->series, struct gt_series)[i]);
    return count;
}

const struct gt_series *gt_rank_series(const struct gt_rank *rank, const struct gt_trait *kernel)
{
    const struct gt_series *series = GT_ITEMS(&rank->series, struct gt_series);
    for (size_t i = 0; i < GT_ITEM_COUNT(&rank->series, struct gt_series); i++)
        if (series[i].kernel == kernel)
            return &series[i];
    return NULL;
}

size_t gt_series_nearest(const struct gt_series *series, uint64_t time)
{
    const struct gt_collective *runs = gt_series_runs(series);
    size_t low = 0;
    for (size_t high = gt_series_size(series) - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (runs[middle].end < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low - (low && time - runs[low - 1].end < gt_after(runs[low].end, time));
}
