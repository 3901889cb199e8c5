#include "tools/diff/comparison.h"

#include <math.h>
#include <stdlib.h>

#include "tools/diff/wording.h"

#define MAX_FIRST_STEP_BIAS 0.005
#define NOTABLE_SLOWDOWN 0.2

static void check_sides(struct gt_comparison *comparison)
{
    const struct gt_side *base = comparison->sides[GT_BASE], *head = comparison->sides[GT_HEAD];
    for (enum gt_which side = 0; side < GT_SIDES; side++)
        for (size_t i = 0; i < comparison->sides[side]->flaws.count; i++)
            GT_REMARK(comparison, obstacles, "%s", comparison->sides[side]->flaws.items[i]);
    if (base->gpus && head->gpus && strcmp(base->gpus, head->gpus) != 0)
        GT_REMARK(comparison, obstacles,
                  "The base ran on %s and the head on %s. Record both on the same GPUs.",
                  base->gpus, head->gpus);
    if (base->settings && head->settings && strcmp(base->settings, head->settings) != 0)
        GT_REMARK(
            comparison, obstacles,
            "The capture settings differ: the base has %s and the head %s. Record both alike.",
            base->settings, head->settings);
}

/* The fraction by which first steps move a side's kernel time per step. */
static double first_step_bias(const struct gt_side *side)
{
    double bias = 0;
    for (size_t run = 0; run < side->runs; run++) {
        double all = 0, first = (double)gt_run_series_at(side->first_step_time, run);
        double steps = (double)gt_run_series_at(side->steps, run);
        double later_steps = steps - (double)gt_run_series_at(side->ranks, run);
        for (size_t i = 0; i < side->kernel_count; i++)
            if (!side->kernels[i].communicates)
                all += (double)gt_run_series_at(side->kernels[i].time.parts[GT_IN_STEPS], run);
        if (side->first_step_time.count && later_steps > 0 && all > first)
            bias += all / steps / ((all - first) / later_steps) - 1;
    }
    return bias / (double)side->runs;
}

static void check_first_steps(struct gt_comparison *comparison)
{
    const struct gt_side *base = comparison->sides[GT_BASE], *head = comparison->sides[GT_HEAD];
    if (gt_first_steps_weigh_unequally(comparison) &&
        fabs(first_step_bias(head) - first_step_bias(base)) > MAX_FIRST_STEP_BIAS)
        GT_REMARK(comparison, obstacles,
                  "The runs differ in their number of steps, and the first step is unlike the "
                  "rest, so it weighs more in the shorter runs. Pass --skip-steps 1, or run the "
                  "same number of steps.");
}

static void check_footing(struct gt_comparison *comparison)
{
    check_first_steps(comparison);
    bool unfinished =
        comparison->sides[GT_BASE]->unfinished || comparison->sides[GT_HEAD]->unfinished;
    if (unfinished && comparison->per_step)
        GT_REMARK(comparison, notes, "A trace is unfinished, so only its whole steps count.");
    else if (unfinished)
        GT_REMARK(comparison, obstacles,
                  "A trace is unfinished, and the sides have no steps in common to go by. Let the "
                  "program end, or name its steps with --step.");
    for (enum gt_metric metric = 0; metric < GT_METRIC_COUNT; metric++) {
        const struct gt_item *item = &comparison->metrics[metric];
        bool asked =
            item->rule.gate == GT_GATE_YES || item->rule.has_limit || item->rule.has_threshold;
        if (asked && !gt_is_measured(item) && (metric == GT_STEP_TIME || metric == GT_PEAK_MEMORY))
            GT_REMARK(comparison, obstacles, "%s is to be gated, but the runs have none. %s",
                      gt_metrics[metric].title,
                      metric == GT_STEP_TIME
                          ? "Mark each step with a range, and name it with --step."
                          : "Record with --kinds default,memory2.");
    }
}

static int compare_kernels(const void *left, const void *right)
{
    const struct gt_item *a = left, *b = right;
    double first = fabs(gt_added(&a->amount)), second = fabs(gt_added(&b->amount));
    int order = gt_order(b->status, a->status);
    if (!order && a->status <= GT_UNCHANGED) {
        first = a->amount.means[GT_HEAD];
        second = b->amount.means[GT_HEAD];
    }
    order = order ? order : (second > first) - (second < first);
    return order ? order : gt_order(gt_kernel_of(a)->id, gt_kernel_of(b)->id);
}

static size_t list_findings(struct gt_comparison *comparison, enum gt_status status)
{
    size_t before = comparison->finding_count;
    for (size_t i = 0; i < comparison->kernel_count; i++)
        if (comparison->kernels[i].status == status)
            comparison->findings[comparison->finding_count++] = &comparison->kernels[i];
    for (enum gt_metric metric = 0; metric < GT_METRIC_COUNT; metric++)
        if (comparison->metrics[metric].status == status)
            comparison->findings[comparison->finding_count++] = &comparison->metrics[metric];
    return comparison->finding_count - before;
}

static void ask_for_runs(struct gt_comparison *comparison)
{
    struct gt_sizes sizes = comparison->sizes;
    size_t needed = GT_MIN(sizes.base, sizes.head) + 1;
    for (size_t i = 0; i < comparison->finding_count; i++)
        needed = GT_MAX(needed, comparison->findings[i]->runs_needed);
    GT_REMARK(comparison, obstacles,
              "The head looks slower, but the runs vary too much to be sure. About %zu runs a side "
              "would tell: %zu more of the base and %zu more of the head.",
              needed, (size_t)gt_after(needed, sizes.base), (size_t)gt_after(needed, sizes.head));
}

/* A pass must not hide that the host made the program much slower. */
static void mention_ungated_slowdown(struct gt_comparison *comparison)
{
    const struct gt_item *steps = &comparison->metrics[GT_STEP_TIME];
    const struct gt_item *item = gt_is_measured(steps) ? steps : &comparison->metrics[GT_IDLE_TIME];
    double whole = item->amount.means[GT_BASE];
    if (item != steps)
        whole += comparison->metrics[GT_BUSY_TIME].amount.means[GT_BASE];
    if (item->gated || item->rule.gate == GT_GATE_NO ||
        gt_added(&item->amount) <= NOTABLE_SLOWDOWN * whole)
        return;
    GT_REMARK(comparison, notes,
              "%s rose from %s to %s, but gates by default only with five steady runs a side. "
              "--gate %s makes it count.",
              gt_metrics[item->metric].title,
              gt_show_amount(item->amount.means[GT_BASE], GT_UNIT_TIME).text,
              gt_show_amount(item->amount.means[GT_HEAD], GT_UNIT_TIME).text,
              gt_metrics[item->metric].key);
}

void gt_compare(struct gt_comparison *comparison)
{
    check_sides(comparison);
    bool comparable = !comparison->obstacles.count;
    gt_line_up(comparison);
    if (comparable)
        check_footing(comparison);
    if (!comparison->obstacles.count)
        gt_weigh(comparison);
    qsort(comparison->kernels, comparison->kernel_count, sizeof(*comparison->kernels),
          compare_kernels);
    comparison->findings = gt_heap_zeroed(
        &comparison->heap, comparison->kernel_count + GT_METRIC_COUNT, sizeof(void *));
    size_t regressions = list_findings(comparison, GT_REGRESSED);
    if (list_findings(comparison, GT_UNDECIDED) && !regressions)
        ask_for_runs(comparison);
    if (!regressions && !comparison->obstacles.count)
        mention_ungated_slowdown(comparison);
    gt_explain(comparison);
    if (comparison->obstacles.count)
        comparison->verdict = GT_VERDICT_CANNOT_JUDGE;
    else if (regressions)
        comparison->verdict = GT_VERDICT_REGRESSION;
    else if (comparison->metrics[GT_KERNEL_TIME].status == GT_BETTER)
        comparison->verdict = GT_VERDICT_FASTER;
}
