/* Puts two sides on one footing: per step or per run, with their kernels paired. */
#include <math.h>
#include <stdlib.h>

#include "decode/analysis/naming.h"
#include "tools/diff/comparison.h"

#define MAX_WORK_CHANGE 0.03

static const struct gt_side *side_of(const struct gt_comparison *comparison, size_t *run)
{
    bool is_head = *run >= comparison->sizes.base;
    *run -= is_head ? comparison->sizes.base : 0;
    return comparison->sides[is_head];
}

static struct gt_sample new_sample(struct gt_comparison *comparison)
{
    return (struct gt_sample){
        gt_heap_zeroed(&comparison->heap, gt_run_count(comparison), sizeof(double))};
}

static void settle(const struct gt_comparison *comparison, struct gt_sample *sample)
{
    struct gt_sizes sizes = comparison->sizes;
    sample->means[GT_BASE] = gt_mean(sample->values, sizes.base);
    sample->means[GT_HEAD] = gt_mean(sample->values + sizes.base, sizes.head);
}

struct gt_sample gt_sample_of(struct gt_comparison *comparison, const struct gt_tally *base,
                              const struct gt_tally *head)
{
    struct gt_sample sample = new_sample(comparison);
    for (size_t at = 0; at < gt_run_count(comparison); at++) {
        size_t run = at;
        side_of(comparison, &run);
        const struct gt_tally *tally = at < comparison->sizes.base ? base : head;
        if (tally)
            sample.values[at] =
                (double)(comparison->per_step ? gt_run_series_at(tally->parts[GT_IN_STEPS], run)
                                              : gt_tally_at(tally, run)) /
                comparison->divisors[at];
    }
    settle(comparison, &sample);
    return sample;
}

static double kernel_time(const struct gt_side *side, size_t run, enum gt_part part)
{
    double time = 0;
    for (size_t i = 0; i < side->kernel_count; i++)
        time += (double)gt_run_series_at(side->kernels[i].time.parts[part], run);
    return time;
}

/* A range that only happens to be called "step", such as an optimizer's, holds little of the work.
 */
static bool has_steps(const struct gt_side *side)
{
    for (size_t run = 0; run < side->runs; run++) {
        double inside = kernel_time(side, run, GT_IN_STEPS);
        if (!gt_run_series_at(side->steps, run) || !gt_run_series_at(side->ranks, run) ||
            inside == 0 ||
            (!side->choices[GT_CHOOSE_STEP] && inside < kernel_time(side, run, GT_OUTSIDE_STEPS)))
            return false;
    }
    return true;
}

static void choose_footing(struct gt_comparison *comparison)
{
    const struct gt_side *base = comparison->sides[GT_BASE], *head = comparison->sides[GT_HEAD];
    comparison->sizes = (struct gt_sizes){base->runs, head->runs};
    comparison->per_step = has_steps(base) && has_steps(head);
    comparison->divisors = new_sample(comparison).values;
    for (size_t at = 0; at < gt_run_count(comparison); at++) {
        size_t run = at;
        const struct gt_side *side = side_of(comparison, &run);
        comparison->divisors[at] = comparison->per_step
                                       ? (double)gt_run_series_at(side->steps, run) /
                                             (double)gt_run_series_at(side->ranks, run)
                                       : 1;
    }
    if (!comparison->per_step && (base->steps.count || head->steps.count))
        GT_REMARK(comparison, notes,
                  "Whole runs are compared, as steps do not hold most of the kernel time in all of "
                  "them. --step names the range to go by.");
}

/* A kernel that has no partner yet. */
struct single {
    uint64_t key;
    enum gt_which side;
    const struct gt_kernel *kernel;
};

static int compare_singles(const void *left, const void *right)
{
    const struct single *a = left, *b = right;
    int order = gt_order(a->key, b->key);
    order = order ? order : gt_order(a->side, b->side);
    order = order ? order : strverscmp(a->kernel->name, b->kernel->name);
    return order ? order : gt_order(a->kernel->id, b->kernel->id);
}

static void add_kernel(struct gt_comparison *comparison, const struct gt_kernel *base,
                       const struct gt_kernel *head)
{
    struct gt_item item = {
        GT_METRIC_COUNT,
        {base, head},
        gt_sample_of(comparison, base ? &base->time : NULL, head ? &head->time : NULL),
        gt_sample_of(comparison, base ? &base->calls : NULL, head ? &head->calls : NULL),
        .status = GT_UNCHANGED,
        .p = NAN,
    };
    for (enum gt_which side = 0; side < GT_SIDES; side++)
        if (item.calls.means[side] == 0)
            item.kernels[side] = NULL;
    if (gt_kernel_of(&item))
        comparison->kernels[comparison->kernel_count++] = item;
}

/* Pairs, in order of name, those with a key that both sides have equally often. Returns how many
 * are left. */
static size_t pair(struct gt_comparison *comparison, struct single *singles, size_t count)
{
    size_t left = 0;
    qsort(singles, count, sizeof(*singles), compare_singles);
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t in_base = 0;
        for (; end < count && singles[end].key == singles[first].key; end++)
            in_base += singles[end].side == GT_BASE;
        bool balanced = 2 * in_base == end - first;
        for (size_t i = first; balanced && i < first + in_base; i++)
            add_kernel(comparison, singles[i].kernel, singles[i + in_base].kernel);
        for (size_t i = first; !balanced && i < end; i++)
            singles[left++] = singles[i];
    }
    return left;
}

static void pair_kernels(struct gt_comparison *comparison)
{
    const struct gt_side *const *sides = comparison->sides;
    size_t room = sides[GT_BASE]->kernel_count + sides[GT_HEAD]->kernel_count, count = 0;
    struct single *singles = gt_heap_zeroed(&comparison->heap, room, sizeof(*singles));
    comparison->kernels = gt_heap_zeroed(&comparison->heap, room, sizeof(*comparison->kernels));
    for (enum gt_which side = 0; side < GT_SIDES; side++)
        for (size_t i = 0; i < sides[side]->kernel_count; i++)
            singles[count++] =
                (struct single){sides[side]->kernels[i].id, side, &sides[side]->kernels[i]};
    count = pair(comparison, singles, count);
    for (size_t i = 0; i < count; i++)
        singles[i].key = singles[i].kernel->family;
    count = pair(comparison, singles, count);
    for (size_t i = 0; i < count; i++)
        add_kernel(comparison, singles[i].side == GT_BASE ? singles[i].kernel : NULL,
                   singles[i].side == GT_HEAD ? singles[i].kernel : NULL);
}

static bool matches(const struct gt_filter *filter, const struct gt_kernel *kernel)
{
    return kernel && (gt_matches_patterns(filter, kernel->name) ||
                      (kernel->full && gt_matches_patterns(filter, kernel->full)));
}

static void apply_rule(struct gt_comparison *comparison, const struct gt_kernel_rule *source)
{
    const struct gt_rule *rule = &source->rule;
    bool used = false;
    for (size_t i = 0; i < comparison->kernel_count; i++) {
        struct gt_item *item = &comparison->kernels[i];
        if (!matches(&source->filter, item->kernels[GT_BASE]) &&
            !matches(&source->filter, item->kernels[GT_HEAD]))
            continue;
        used = true;
        item->rule.threshold = rule->has_threshold ? rule->threshold : item->rule.threshold;
        item->rule.limit = rule->has_limit ? rule->limit : item->rule.limit;
        item->rule.gate = rule->gate ? rule->gate : item->rule.gate;
        item->rule.has_threshold |= rule->has_threshold;
        item->rule.has_limit |= rule->has_limit;
        item->status = rule->ignore ? GT_IGNORED : GT_UNCHANGED;
    }
    if (!used)
        GT_REMARK(comparison, notes, "The budget's [kernel %s] matches no kernel.",
                  source->pattern);
}

/* By the median kernel's calls, so it moves only when most kernels move together. */
static void measure_work(struct gt_comparison *comparison)
{
    struct gt_sample work = new_sample(comparison);
    double *ratios = gt_heap_zeroed(&comparison->heap, comparison->kernel_count, sizeof(*ratios));
    for (size_t run = 0; run < gt_run_count(comparison); run++) {
        size_t count = 0;
        for (size_t i = 0; !comparison->per_step && i < comparison->kernel_count; i++) {
            const struct gt_item *item = &comparison->kernels[i];
            if (item->kernels[GT_BASE] && item->kernels[GT_HEAD] && item->status != GT_IGNORED &&
                item->calls.values[run] > 0)
                ratios[count++] = item->calls.values[run] / item->calls.means[GT_BASE];
        }
        work.values[run] = gt_median_nearest(ratios, count, 1);
    }
    settle(comparison, &work);
    comparison->work = work.values;
    if (fabs(log1p(gt_change(&work))) > log1p(MAX_WORK_CHANGE))
        GT_REMARK(
            comparison, obstacles,
            "The runs did different amounts of work: most kernels' counts moved together, by "
            "%+.1f%%. Run the same number of iterations, or mark each with a range and name it "
            "with --step.",
            100 * gt_change(&work));
}

static double unsummed_amount(const struct gt_comparison *comparison, enum gt_metric metric,
                              size_t run)
{
    const struct gt_side *side = side_of(comparison, &run);
    if (metric == GT_PEAK_MEMORY)
        return (double)gt_tally_at(&side->metrics[metric], run);
    if (!comparison->per_step)
        return 0;
    return metric == GT_OUTSIDE_TIME ? kernel_time(side, run, GT_OUTSIDE_STEPS)
                                     : (double)gt_run_series_at(side->typical[metric], run);
}

static struct gt_sample sample_metric(struct gt_comparison *comparison, enum gt_metric metric)
{
    size_t runs = gt_run_count(comparison);
    /* A first step's one-off calls would weigh more in the mean of the run with fewer steps. */
    bool by_median_step = metric >= GT_LAUNCH_COUNT && !gt_all_equal(comparison->divisors, runs);
    bool unsummed = by_median_step || metric == GT_STEP_TIME || metric == GT_OUTSIDE_TIME ||
                    metric == GT_PEAK_MEMORY;
    if (!unsummed && metric >= GT_FIRST_STORED_METRIC)
        return gt_sample_of(comparison, &comparison->sides[GT_BASE]->metrics[metric],
                            &comparison->sides[GT_HEAD]->metrics[metric]);
    struct gt_sample sample = new_sample(comparison);
    for (size_t run = 0; unsummed && run < runs; run++)
        sample.values[run] = unsummed_amount(comparison, metric, run);
    for (size_t i = 0; !unsummed && i < comparison->kernel_count; i++) {
        const struct gt_item *item = &comparison->kernels[i];
        if (item->status != GT_IGNORED &&
            gt_kernel_of(item)->communicates == (metric == GT_COMMUNICATION_TIME))
            for (size_t run = 0; run < runs; run++)
                sample.values[run] += item->amount.values[run];
    }
    settle(comparison, &sample);
    return sample;
}

bool gt_is_measured(const struct gt_item *metric)
{
    return gt_metrics[metric->metric].unit == GT_UNIT_COUNT || metric->metric == GT_COPIED_BYTES ||
           metric->amount.means[GT_BASE] > 0 || metric->amount.means[GT_HEAD] > 0;
}

void gt_line_up(struct gt_comparison *comparison)
{
    const struct gt_budget *budget = comparison->budget;
    choose_footing(comparison);
    pair_kernels(comparison);
    for (size_t i = 0; i < GT_ITEM_COUNT(&budget->kernels, struct gt_kernel_rule); i++)
        apply_rule(comparison, &GT_ITEMS(&budget->kernels, struct gt_kernel_rule)[i]);
    measure_work(comparison);
    for (enum gt_metric metric = 0; metric < GT_METRIC_COUNT; metric++)
        comparison->metrics[metric] =
            (struct gt_item){metric, .amount = sample_metric(comparison, metric),
                             .rule = budget->metrics[metric], .status = GT_UNCHANGED, .p = NAN};
}
