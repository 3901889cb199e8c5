#include "tools/diff/wording.h"

#include <math.h>
#include <stdio.h>

const char *const gt_status_words[] = {"ignored", "unchanged", "better",    "gone",
                                       "new",     "worse",     "undecided", "regressed"};
const char *const gt_cause_words[] = {NULL,         "slower_calls", "more_calls",
                                      "new_kernel", "over_limit",   "rise"};
const char *const gt_verdict_words[] = {"unchanged", "faster", "regression", "cannot_judge"};

struct gt_shown gt_show_amount(double amount, enum gt_unit unit)
{
    uint64_t whole = (uint64_t)fmin(round(amount), 1e19);
    struct gt_shown shown = unit == GT_UNIT_TIME    ? gt_show_duration(whole)
                            : unit == GT_UNIT_BYTES ? gt_show_size(whole)
                                                    : gt_show_count(whole);
    if (unit == GT_UNIT_COUNT && amount < 1000 && amount != round(amount))
        snprintf(shown.text, sizeof(shown.text), "%.2f", amount);
    return shown;
}

struct gt_shown gt_show_change(double fraction)
{
    struct gt_shown shown = {"new"};
    if (isfinite(fraction))
        snprintf(shown.text, sizeof(shown.text), fabs(fraction) < 0.0005 ? "0.0%%" : "%+.1f%%",
                 100 * fraction);
    return shown;
}

const char *gt_item_name(const struct gt_item *item)
{
    return item->metric < GT_METRIC_COUNT ? gt_metrics[item->metric].title
                                          : gt_kernel_of(item)->name;
}

enum gt_unit gt_item_unit(const struct gt_item *item)
{
    return item->metric < GT_METRIC_COUNT ? gt_metrics[item->metric].unit : GT_UNIT_TIME;
}

bool gt_was_weighed(const struct gt_comparison *comparison)
{
    return !comparison->obstacles.count || comparison->finding_count;
}

const char *gt_notable_status(const struct gt_comparison *comparison, const struct gt_item *item)
{
    if (!gt_was_weighed(comparison) || item->status == GT_UNCHANGED)
        return NULL;
    return item->status == GT_WORSE ? "worse, not gated" : gt_status_words[item->status];
}

/* Kernel time, unless the regression lies in another metric alone. */
static const struct gt_item *leading_metric(const struct gt_comparison *comparison)
{
    if (comparison->verdict == GT_VERDICT_REGRESSION && comparison->findings[0]->cause == GT_RISE)
        return comparison->findings[0];
    return &comparison->metrics[GT_KERNEL_TIME];
}

const char *gt_headline(struct gt_comparison *comparison)
{
    const struct gt_item *item = leading_metric(comparison);
    static const char *const openings[] = {"No regression", "Faster", "Regression"};
    if (comparison->verdict == GT_VERDICT_CANNOT_JUDGE)
        return "Cannot judge.";
    const char *per = comparison->per_step ? " per step" : " per run";
    bool is_summed = item->metric != GT_STEP_TIME && item->metric != GT_PEAK_MEMORY;
    return gt_heap_printf(&comparison->heap, "%s. %s went from %s to %s%s (%s).",
                          openings[comparison->verdict], gt_metrics[item->metric].title,
                          gt_show_amount(item->amount.means[GT_BASE], gt_item_unit(item)).text,
                          gt_show_amount(item->amount.means[GT_HEAD], gt_item_unit(item)).text,
                          is_summed ? per : "", gt_show_change(gt_change(&item->amount)).text);
}

const char *gt_footing(struct gt_comparison *comparison)
{
    const char *gpus = comparison->sides[GT_HEAD]->gpus;
    return gt_heap_printf(&comparison->heap, "%zu base run%s against %zu head run%s, per %s%s%s.",
                          comparison->sizes.base, comparison->sizes.base == 1 ? "" : "s",
                          comparison->sizes.head, comparison->sizes.head == 1 ? "" : "s",
                          comparison->per_step ? "step" : "run", gpus ? ", on " : "",
                          gpus ? gpus : "");
}
